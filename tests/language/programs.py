"""Strategies for specs: drawn from the grammar, relaid, or damaged."""

import functools
from pathlib import Path

from hypothesis import strategies as st
from hypothesis.extra.lark import from_lark
from lark import Lark

from msbnlang.diagnostics import Source
from msbnlang.language.parsing.lalr import grammar_text
from msbnlang.language.parsing.scanner import scan

HERE = Path(__file__).parent
GOOD = [path.read_text(encoding="utf-8") for path in sorted(HERE.glob("good/*.msbn"))]
BAD = [path.read_text(encoding="utf-8") for path in sorted(HERE.glob("bad/*.msbn"))]
NAMES = [
    "A",
    "B",
    "C",
    "no",
    "yes",
    "_",
    "or",
    "leak",
    "rate",
    "sample",
    "query",
    "given",
    "S" * 45,
]
NUMBERS = ["0", "1", "2", "0.5", ".5", "1.", "-1", "1e999"]
SCRAPS = [
    *"{}[](),:=|<\"'#\\\n;\0é\u2028",
    "->",
    "-/>",
    "--",
    "..",
    "1st",
    '""',
    "weight 1",
    "cpt",
    "[-1]",
]
GAPS = [" ", "  ", "\n", "\n\n\n", "\t", " # after, {\n", "\n# above\n", "\n\n#\n\n  # two \n"]


@functools.cache
def plain_lark():
    """The grammar as Lark alone reads it, with none of our scanner."""
    return Lark(grammar_text(), parser="lalr", lexer="basic")


def spellings(text):
    return [token.spelling for token in scan(Source(Path(), text))]


def from_grammar():
    """A few names and numbers recur, so that some of the checks pass and later ones are reached."""
    words = {
        "IDENT": NAMES,
        "NUMBER": NUMBERS,
        "NUMBERS": ["[0.5, 0.5]", "[1]", f"[{', '.join(['0.025'] * 40)}]"],
        "STRING": ['"A"', '""', '"{"', '"a\\"#\n b"', '"spec.msbn"'],
        "LAGGED": ["A[-1]", '"B"[-2]', "S[-1]"],
        "_WEIGHT": ["weight"],
        "BROKEN": [""],
    }
    # The drawn tokens are joined without white space, so each word brings its own.
    explicit = {name: st.sampled_from([f" {w} " for w in each]) for name, each in words.items()}
    fixed = [each for each in plain_lark().terminals if each.pattern.type == "str"]
    explicit |= {each.name: st.just(f" {each.pattern.value} ") for each in fixed}
    ignoring_nothing = Lark(grammar_text().replace("%ignore", "//"), parser="lalr")
    statements = from_lark(ignoring_nothing, start="start", explicit=explicit)
    return statements.map(lambda text: "var A, B, C: {no, yes}\n" + text)


@st.composite
def relaid(draw, texts):
    """The same tokens, with other white space and comments between them."""
    random = draw(st.randoms(use_true_random=True))
    share = draw(st.sampled_from([0.02, 0.2, 1]))
    gaps = (random.choice(GAPS) if random.random() < share else " " for _ in iter(int, 1))
    return "".join(next(gaps) + word for word in spellings(draw(texts))) + next(gaps)


@st.composite
def damaged(draw, texts):
    text = draw(texts)
    words = st.sampled_from([*SCRAPS, *NUMBERS, *spellings(text)])
    for _ in range(draw(st.integers(1, 4))):
        start = draw(st.integers(0, len(text)))
        end = start + draw(st.sampled_from([0, 1, 5, 30, len(text)]))
        text = text[:start] + draw(st.just("") | words | words.map(" {} ".format)) + text[end:]
    return text


@st.composite
def reworded(draw, texts):
    """Mostly still parses, so that the checker gets the damage."""
    words = spellings(draw(texts)) or ["x"]
    names = [index for index, word in enumerate(words) if word[0].isalnum()]
    for _ in range(draw(st.integers(1, 4))):
        choices = [*(words[index] for index in names), *NUMBERS, '""', "[]", "{}", "1..2", "[[1]]"]
        words[draw(st.sampled_from(names))] = draw(st.sampled_from(choices))
    return " ".join(words)


real = st.sampled_from(GOOD + BAD)
anything = st.deferred(from_grammar) | damaged(real) | reworded(real) | st.text()
