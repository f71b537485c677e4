"""The behaviours that go by name, each as the file that a user would write.

Every word that differs within a pair is one token in Pythia, GPT-2 and SmolLM2. SmolLM2 cuts numbers into digits, so it
cannot be asked to count on.
"""

_NAMES = """name = [
  "Mary", "John", "Tom", "James", "Anna", "Paul", "Sarah", "David", "Alice", "Mark",
  "Laura", "Peter", "Emma", "Jack", "Kate", "Michael", "Lisa", "Daniel", "Jane", "Robert",
]"""

FILES = {
    "agreement": """\
title = "Agreement"
about = "The verb agrees with its subject, though another noun stands between them."
clean = "The {things} near the {place}"
corrupted = "The {thing} near the {place}"
right = " are"
wrong = " is"

[words]
"thing/things" = [
  "key/keys", "book/books", "car/cars", "dog/dogs", "boy/boys", "girl/girls",
  "tree/trees", "box/boxes", "chair/chairs", "bird/birds", "cat/cats", "picture/pictures",
  "student/students", "bag/bags", "horse/horses", "light/lights",
]
place = ["table", "door", "window", "house", "river", "wall", "road", "school", "station", "bridge"]
""",
    "copying": f"""\
title = "Copying a name"
about = "When a phrase comes round again, the model copies the name that ended it the first time."
clean = "At the {{place}} {{name1}} met {{name2}}. Later {{name1}} met"
corrupted = "At the {{place}} {{name1}} met {{name3}}. Later {{name1}} met"
right = " {{name2}}"
wrong = " {{name3}}"

[words]
{_NAMES}
place = ["school", "station", "market", "office", "park", "beach"]
""",
    "brackets": """\
title = "Closing a bracket"
about = "The model closes a bracket with the same kind that opened it."
clean = "We saw it (the {thing} near the {place}"
corrupted = "We saw it [the {thing} near the {place}"
right = ")"
wrong = "]"

[words]
thing = [
  "key", "book", "car", "dog", "boy", "girl", "tree", "box",
  "chair", "bird", "cat", "picture", "student", "bag", "horse", "light",
]
place = ["table", "door", "window", "house", "river", "wall", "road", "school", "station", "bridge"]
""",
    "counting": """\
title = "Counting on"
about = "After three numbers in a row, the model gives the fourth."
clean = "{things} {a1}, {b1}, {c1},"
corrupted = "{things} {a2}, {b2}, {c2},"
right = " {next1}"
wrong = " {next2}"

[words]
things = ["Items", "Pages", "Rooms", "Lines", "Steps", "Days"]
"a/b/c/next" = [
  "1/2/3/4", "2/3/4/5", "3/4/5/6", "4/5/6/7", "5/6/7/8", "6/7/8/9", "7/8/9/10", "8/9/10/11",
  "9/10/11/12", "10/11/12/13", "11/12/13/14", "12/13/14/15", "13/14/15/16", "14/15/16/17",
]
""",
    "pronouns": """\
title = "Pronouns"
about = "The model chooses she or he from the name that came before."
clean = "Yesterday {woman} was {feeling}, so"
corrupted = "Yesterday {man} was {feeling}, so"
right = " she"
wrong = " he"

[words]
woman = ["Mary", "Anna", "Sarah", "Alice", "Laura", "Emma", "Kate", "Lisa", "Jane", "Susan"]
man = ["John", "Tom", "James", "Paul", "David", "Mark", "Peter", "Jack", "Michael", "Robert"]
feeling = ["tired", "hungry", "late", "ill", "bored", "cold", "busy", "angry"]
""",
    "ioi": f"""\
title = "The indirect object"
about = "Two people are named, and one of them gives something. The model names the other as the one who gets it."
clean = "When {{name1}} and {{name2}} went to the {{place}}, {{name2}} gave a {{thing}} to"
corrupted = "When {{name1}} and {{name2}} went to the {{place}}, {{name1}} gave a {{thing}} to"
right = " {{name1}}"
wrong = " {{name2}}"

[words]
{_NAMES}
place = ["store", "park", "school", "office", "station", "garden"]
thing = ["drink", "book", "ring", "ball", "bag", "key"]
""",
}
