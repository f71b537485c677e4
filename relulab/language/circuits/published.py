"""The heads that Wang et al. found by hand for GPT-2's indirect object, in "Interpretability in the Wild" (2022)."""

_HEADS = {
    "a previous-token head": "2.2 4.11",
    "a duplicate-token head": "0.1 0.10 3.0",
    "an induction head": "5.5 5.8 5.9 6.9",
    "an S-inhibition head": "7.3 7.9 8.6 8.10",
    "a name mover": "9.6 9.9 10.0",
    "a backup name mover": "9.0 9.7 10.1 10.2 10.6 10.10 11.2 11.9",
    "a negative name mover": "10.7 11.10",
}
ROLE_OF = {head: role for role, heads in _HEADS.items() for head in heads.split()}
