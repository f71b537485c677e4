"""The baseline: a plain torch script that trains one seed by the protocol and saves nothing."""

import gzip
import random
import re
from pathlib import Path

import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

CORPUS = Path(__file__).resolve().parents[1] / "relulab" / "corpus" / "SMSSpamCollection.gz"


def training_set() -> TensorDataset:
    unique = {}
    for line in gzip.decompress(CORPUS.read_bytes()).decode().removesuffix("\n").split("\n"):
        label, text = line.split("\t", 1)
        unique.setdefault(" ".join(text.lower().split()), (re.findall(r"\w+", text.lower()), label == "spam"))
    shuffler, rows = random.Random(42), []
    for is_spam in (False, True):
        members = [row for row in unique.values() if row[1] == is_spam]
        shuffler.shuffle(members)
        rows += members[round(0.2 * len(members)) :]
    counts = [[words.count(word) for word in ("claim", "prize", "meeting")] for words, _ in rows]
    return TensorDataset(torch.tensor(counts).float(), torch.tensor([label for _, label in rows]).float())


def main() -> None:
    loader = DataLoader(training_set(), batch_size=64, shuffle=True, generator=torch.Generator().manual_seed(42))
    torch.manual_seed(42)
    model = nn.Sequential(nn.Linear(3, 2), nn.ReLU(), nn.Linear(2, 1))
    optimizer = torch.optim.Adam(model.parameters(), lr=0.01)
    for _ in range(40):
        for counts, labels in loader:
            optimizer.zero_grad()
            nn.functional.binary_cross_entropy_with_logits(model(counts)[:, 0], labels).backward()
            optimizer.step()
    print(model.state_dict())


if __name__ == "__main__":
    main()
