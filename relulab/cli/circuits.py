"""`relulab circuit`."""

from pathlib import Path

import click

from relulab.cli.common import PATH, say, say_all
from relulab.kit import shell


@click.command()
@click.argument("behaviour")
@click.option("--model", "name", metavar="NAME", help="On the Hugging Face Hub, or a folder.  [default: Pythia-14M]")
@click.option("--edges", type=int, help="The circuit's size.  [default: the smallest that is faithful]")
@click.option("--pairs", "count", type=int, help="Pairs to make from templates. Half are held out.  [default: 80]")
@click.option("--seed", type=int, default=0, show_default=True, help="Sets the pairs, their split and the controls.")
@click.option("--cuts", type=int, default=0, help="Also measure the true effects of the N strongest edges.")
@click.option("--output", type=PATH, metavar="FOLDER", help="Where the circuit goes.  [default: BEHAVIOUR-circuit]")
def circuit(
    behaviour: str, name: str | None, edges: int | None, count: int | None, seed: int, cuts: int, output: Path | None
) -> None:
    """Find the circuit of a behaviour in a language model, and test it.

    BEHAVIOUR is a TOML file of templates, a table with the columns clean, corrupted, right and wrong, or one of
    agreement, copying, brackets, counting, pronouns and ioi.
    """
    from relulab.kit import records
    from relulab.language.circuits import inputs, record, study
    from relulab.language.circuits.files import given_as
    from relulab.language.circuits.graph import Graph
    from relulab.language.circuits.public import save
    from relulab.language.views import circuit_words
    from relulab.nets import architectures, loading
    from relulab.nets.public import with_progress

    name, settings = name or loading.PYTHIA, record.Settings(edges, seed, cuts)
    inputs.check_settings(settings, count)
    given = given_as(behaviour)
    if count is not None and isinstance(given, inputs.Listed):
        raise click.UsageError("--pairs is for templates. All pairs of a table are used.")
    output = output or Path(f"{Path(behaviour).stem}-circuit")
    records.check_destination(output, record.KIND)
    config = architectures.checked(loading.checked_config(name, may_download=True))  # before any weight is fetched
    graph = Graph(config.sizes.layers, config.sizes.heads, bool(config.config.get("use_parallel_residual")))
    inputs.check_size(name, graph, config.weight_count, edges)

    model = loading.load(name)
    found = with_progress(study.find.title, study.find.begin(model, given, settings, count or inputs.USUAL_PAIRS))
    moved_to = save(found, model, output)

    say_all([*circuit_words.summary(found), ""])
    if moved_to:
        say(f"The earlier circuit in this folder differs, so it moved to {moved_to}")
    say(f"Wrote {output}: {record.RECORD_FILE}, {record.EDGES_FILE} and {record.DIAGRAM_FILE}")
    say(f"Next: {shell.join(['relulab', 'open', str(output)])}")
