"""How the language lab answers about features."""

from relulab.kit.frame import Topic
from relulab.kit.lab import Lab
from relulab.language.controls.state import LanguageState

TOPICS: list[Topic] = []


class FeatureLab(Lab[LanguageState]):
    pass
