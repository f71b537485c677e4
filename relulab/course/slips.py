"""Why a student's code stopped, with a plain sentence for the slips that beginners make."""

import keyword
import re
import traceback

YOUR_CODE = "<your code>"

_WORD = rf"(?!(?:{'|'.join(keyword.kwlist)})\b)[A-Za-z_]\w*"
_ENDS_A_VALUE, _BEGINS_A_VALUE = rf"(?:[\])]|\b\d+|\b{_WORD})", rf"(?:[(\d]|{_WORD})"
_NO_SIGN = "Python never multiplies unless it is told to. Put * between the two, as in a * b."
# The error as Python words it, what its line must hold, and what to say. The first that fits is taken.
_SLIPS = (
    (
        "SyntaxError",
        rf"[×·⋅]|{_ENDS_A_VALUE} +[xX] +{_BEGINS_A_VALUE}|[\])] *[xX] *\w",
        "Python's sign for times is *, as in a * b. An x is a letter to it.",
    ),
    ("SyntaxError", "[−–]", "That dash is not Python's minus. Type - on the keyboard."),
    ("SyntaxError: 'return' outside", "", "Put four spaces before “return”, so that it belongs to the function."),
    ("SyntaxError: .*(never closed|unmatched|does not match)", "", "Each ( needs its ), and each [ its ]."),
    ("SyntaxError", rf"[\])] *(?:\d|{_WORD})|\b\d+ *(?![eE][-+]?\d){_WORD}|\b{_WORD} +{_WORD}", _NO_SIGN),
    (
        "(Indentation|Tab)Error",
        "",
        "The lines of a function begin with four spaces, and those of a loop with four more.",
    ),
    (
        r"IndexError: (index (\d+) is out of bounds for axis \d+ with size \2$|(list|tuple) index out of range)",
        "",
        "Python counts from 0. Three things have the places 0, 1 and 2, and there is no place 3.",
    ),
    (
        r"TypeError: '(numpy\.ndarray|list|tuple)' object is not callable",
        "",
        "Round brackets call a function. To pick one number out, use square ones, as in a[0].",
    ),
    (r"TypeError: '(numpy\.)?(float|int)\d*' object is not callable", "", _NO_SIGN),
    (
        "ValueError: The truth value of an array",
        r"(?<![\w.])(max|min) *\(",
        "max and min compare single numbers, and here one of them got a whole array. Add the array up first if you "
        "want one number. To compare each of its numbers, use np.maximum or np.minimum.",
    ),
    (
        "ValueError: The truth value of an array",
        "",
        "“if”, “and” and “or” need one yes or no, and here they got a whole array. np.where(test, a, b) chooses for "
        "each number.",
    ),
    (
        "TypeError|AxisError",
        r"np\.(max|min) *\((0 *,|[^=]*, *0(\.0)? *\))",
        "np.max finds the largest number of one array. To compare each number with another, use np.maximum.",
    ),
    (r"TypeError: .*(bitwise_xor|for \^)", "", "Python's sign for a power is **, as in a ** 2."),
    ("TypeError: .*'ellipsis'", "", "The three dots only mark the place for your own code. Delete them."),
    (
        "NameError: name '(exp|log|sqrt|mean|maximum|minimum|outer|where|cos|sin|tanh|pi)'",
        "",
        "That name belongs to NumPy, so write np. before it, as in np.exp.",
    ),
    ("NameError", "", "Check that name's spelling against the line that begins with def. Capitals matter."),
    (
        "ValueError: (matmul|operands could not be broadcast)",
        "",
        "The shapes of two arrays do not fit each other. print(a.shape) shows the shape of a.",
    ),
)


def explained(error: BaseException, file: str = YOUR_CODE) -> str:
    """`file` holds the student's code."""
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == file]
    if isinstance(error, SyntaxError):
        number, line, words = error.lineno, error.text, error.msg
    else:
        number, line = (frames[-1].lineno, frames[-1].line) if frames else (None, "")
        words = str(error)[:400]
    said, code = f"{type(error).__name__}: {words}", (line or "")[:400].partition("#")[0]
    slip = next((slip for kind, sign, slip in _SLIPS if re.match(kind, said) and re.search(sign, code)), "")
    place = f" at line {number}" if number and file == YOUR_CODE else ""  # a notebook numbers its lines otherwise
    return "\n\n".join(filter(None, [slip, f"Python stopped{place} with {said}"]))
