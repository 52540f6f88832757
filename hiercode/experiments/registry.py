"""Every experiment, by the name of its command."""

from hiercode.experiments.compare import Compare
from hiercode.experiments.evaluate import Evaluate
from hiercode.experiments.experiment import Experiment
from hiercode.experiments.matrices import Enumerate, Sample
from hiercode.experiments.search import Search
from hiercode.experiments.train import Train
from hiercode.experiments.weight import Weight

EXPERIMENTS: dict[str, Experiment] = {
    one.name: one for one in (Enumerate(), Sample(), Search(), Weight(), Compare(), Train(), Evaluate())
}
