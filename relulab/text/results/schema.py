"""A saved run: three JSON files. docs/archive-format.md describes each field."""

from typing import Annotated, Literal, NamedTuple

from msgspec import UNSET, Meta, Struct, UnsetType, field

from relulab.reader.messages import ClassNames
from relulab.text.analysis.mechanisms import Role, Route
from relulab.text.analysis.subject import Gives
from relulab.text.data.phrases import Vectorizer
from relulab.text.data.tokens import WordRule
from relulab.text.network.metrics import Metrics
from relulab.text.settings import Settings

FORMAT_VERSION = 3  # the newest. It is for imported models, and a run that relulab trains stays in format 1.

RESULTS_FILE = "example-results.json"
ACTIVATIONS_FILE = "interpretability-results-activations.json"
INTERPRETATION_FILE = "interpretability-results.json"
FILES = (RESULTS_FILE, ACTIVATIONS_FILE, INTERPRETATION_FILE)

SplitName = Literal["train", "test"]
Weight = Annotated[float, Meta(ge=-3.5e38, le=3.5e38)]  # a 32-bit float, so recomputing cannot overflow


# `gc=False` spares the garbage collector the hundreds of thousands of rows, which hold no cycles.
class Parameters(Struct, gc=False):
    """The model's state dict."""

    read: list[list[Weight]] = field(name="W.weight")
    hidden_bias: list[Weight] = field(name="W.bias")
    write: list[list[Weight]] = field(name="V.weight")
    output_bias: list[Weight] = field(name="V.bias")


class HeldOut(Metrics, frozen=True):
    all_zero_inputs: int
    all_zero_spam: int


class BriefMetrics(Struct, gc=False):
    accuracy: float
    cross_entropy: float
    mcc: float


class DatasetInfo(Struct):
    name: str
    credit: str | None
    class_names: ClassNames
    notes: list[str]
    messages_sha256: str
    test_sha256: str | None = None  # of the --test-data file


class Example(Struct):
    message: str
    label: int
    counts: dict[str, float]  # only the words that occur
    hidden_activations: list[float]
    neuron_contributions: list[float]
    logit: float
    spam_probability: float | None


class Imported(Struct):
    model: str  # what it was, in words
    class_count: int
    is_linear: bool  # then its two neurons are only the evidence for and against
    vectorizer: Vectorizer
    read: bytes  # W.weight as 64-bit floats, since millions of decimals would be slow
    # Format 2 has neither of these.
    gives_probability: bool | UnsetType = UNSET  # whether the model's own is the sigmoid of the score
    other_classes: list[str] | UnsetType = UNSET

    @property
    def format_version(self) -> int:
        return 2 if self.gives_probability is UNSET else 3

    @property
    def gives(self) -> Gives:
        return "comparison" if self.class_count > 2 else "class" if self.gives_probability is False else "probability"


class Results(Struct):
    format_version: int
    run_id: str
    settings: Settings
    versions: dict[str, str]
    dataset: DatasetInfo
    dataset_sha256: str
    vocabulary: list[str]
    train_count: int
    train_loss: list[float]
    parameters: Parameters
    held_out: HeldOut | None  # None for a model that was imported without held-out messages
    examples: list[Example]
    # Runs from release 1.0 have neither of these.
    word_rule: WordRule = 1
    unicode_version: str | None = None
    # Only an imported model has these.
    imported: Imported | UnsetType = UNSET
    on_training: HeldOut | UnsetType = UNSET  # in place of `held_out`

    @property
    def tested(self) -> HeldOut:
        """On the held-out messages, or else on the training ones."""
        found = self.held_out or self.on_training
        assert found  # reading checks it
        return found

    @property
    def gives(self) -> Gives:
        return self.imported.gives if self.imported else "probability"

    @property
    def held_out_count(self) -> int:
        return self.held_out.count if self.held_out else 0


class Record(Struct, kw_only=True, omit_defaults=True, gc=False):
    split: SplitName
    split_index: int
    message: str
    label: Literal[0, 1]
    counts: list[float] | None = None
    preactivations: list[float]
    activations: list[float]
    contributions: list[float]
    logit: float
    probability: float | None  # None for an imported model that gives none


class Activations(Struct):
    format_version: int
    run_id: str
    dataset_sha256: str
    parameters: Parameters
    records: list[Record]


class FileHash(Struct):
    sha256: str


class Snapshot(Struct):
    epoch: int  # 0 is before training
    train_loss: float | None
    parameters: Parameters
    held_out: BriefMetrics


class Ablation(Struct):
    neurons: list[int]
    method: str
    held_out: Metrics
    predictions_changed: int


class EncodingCeiling(Struct):
    distinct_count_vectors: int  # in both splits together
    accuracy: float  # on the held-out split
    cross_entropy: float


class SweepRow(Struct, gc=False):
    initialization_seed: int
    parameters: Parameters
    held_out: BriefMetrics
    held_out_active_counts: list[int]
    predictions_disagree_with_saved: int
    neuron_roles: list[Role]
    route: Route


class Interpretation(Struct):
    format_version: int
    run_id: str
    activation_archive: FileHash
    results: FileHash
    ceiling: EncodingCeiling
    ablations: list[Ablation]
    history: list[Snapshot]
    fixed_split_initialization_sweep: list[SweepRow]


class Archives(NamedTuple):
    """The three files' contents, in the order of FILES."""

    results: Results
    activations: Activations
    interpretation: Interpretation
