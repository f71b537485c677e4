"""All that a version offers, as data. Run it to print that of the relulab on the path, for tests/frozen/."""

import inspect
import json
import runpy

import msgspec

import relulab
import train_sms
from relulab import cli
from relulab.course.exercises import exercises_of
from relulab.course.figures import figures_of
from relulab.kit.state import keys_of
from relulab.labs import LABS, shipped_folder


def parameters(thing):
    if isinstance(thing, type) and issubclass(thing, msgspec.Struct):
        return [[field.name, "KEYWORD_ONLY", repr(field.default)] for field in msgspec.structs.fields(thing)]
    if thing in (relulab.Run, relulab.RelulabError):  # nobody calls these
        return []
    return [
        [each.name, each.kind.name, None if each.default is each.empty else repr(each.default)]
        for each in inspect.signature(thing).parameters.values()
    ]


def option(parameter):
    default = parameter.to_info_dict()["default"]
    return {"default": None if default is None else str(default), "required": parameter.required}


def link_key(field):
    kind = field.kind._asdict() if isinstance(field.kind, tuple) else {}
    limits = {name: kind[name] for name in ("low", "high", "longest", "options") if name in kind}
    return {"default": field.write(field.default), **limits}


def surface():
    labs = {lab.name: runpy.run_path(str(shipped_folder() / lab.notebook))["the_lab"].run()[1]["lab"] for lab in LABS}
    found = {
        "names": {
            f"{module.__name__}.{name}": parameters(getattr(module, name))
            for module in (relulab, train_sms)
            for name in module.__all__
        },
        "commands": {
            name: {flag: option(each) for each in command.params for flag in each.opts}
            for name, command in cli.commands.commands.items()
        },
        "keys": {
            name: {key: link_key(each) for key, each in keys_of(lab.state_type()).items()} for name, lab in labs.items()
        },
        "figures": {
            lab: {name: list(inspect.signature(each).parameters) for name, each in figures_of(lab).items()}
            | {
                f"exercise {name}": list(inspect.signature(each.solution).parameters)
                for name, each in exercises_of(lab).items()
            }
            for lab in labs
        },
        "topics": {name: sorted(topic.key for topic in lab.topics) for name, lab in labs.items()},
    }
    return json.loads(json.dumps(found))


if __name__ == "__main__":
    print(json.dumps(surface(), indent=1))
