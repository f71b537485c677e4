"""One function a topic, from a `Scene` to its controls and views. The notebook gives each its question."""

from relulab.text.controls.topics.background import how
from relulab.text.controls.topics.bench import workbench
from relulab.text.controls.topics.editing import editor
from relulab.text.controls.topics.inspecting import (
    ceiling,
    has_held_out,
    linear,
    may_need_its_neurons,
    neurons,
    probes,
    vectors_repeat,
    was_trained_here,
)
from relulab.text.controls.topics.learned import sources
from relulab.text.controls.topics.listing import messages
from relulab.text.controls.topics.replaying import replay
from relulab.text.controls.topics.seeds import census, has_pair, pair
from relulab.text.controls.topics.why import words
from relulab.text.controls.topics.your_run import form
