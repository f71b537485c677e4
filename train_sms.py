"""Train the SMS classifier and save the run: `python train_sms.py --epochs 40 --seed 42`.

This is `relulab train`. Imported, it offers the model, its training loop and `explain`.
"""

if __name__ == "__main__":  # before the imports below, so that --help does not wait for torch
    from relulab import cli

    cli.main(cli.train, "python train_sms.py")

from relulab.text.network.loop import train
from relulab.text.network.module import ReadWriteClassifier, explain

__all__ = ["ReadWriteClassifier", "explain", "train"]
