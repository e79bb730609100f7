"""Plain text for print: with mathematical symbols, and escaped for HTML or LaTeX."""

import html
import re
import unicodedata

# The small Greek letters in the order of Unicode, by their names in LaTeX.
ALPHABET = (
    "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi mathit{o} "
    "pi rho varsigma sigma tau upsilon phi chi psi omega"
)
GREEK = {name: chr(0x3B1 + k) for k, name in enumerate(ALPHABET.split())}
SYMBOLS = GREEK | {"eps": GREEK["varepsilon"], "<=": "≤", ">=": "≥"}
NAMED = "backslash asciitilde asciicircum less greater bar quotedbl quotesingle asciigrave"
ESCAPES = {
    **{c: f"\\{c}" for c in "#$%&_{}"},
    **{c: rf"\text{name}{{}}" for c, name in zip("\\~^<>|\"'`", NAMED.split(), strict=True)},
    # Braces keep a bracket from being read as an option, and stop ligatures.
    **{c: f"{{{c}}}" for c in "[]*"},
    **{"≤": r"$\le$", "≥": r"$\ge$", "×": r"$\times$", "“": "{``}", "”": "{''}"},
    **{"\N{EN DASH}": "{--}", "\N{EM DASH}": "{---}", "\N{RIGHT SINGLE QUOTATION MARK}": "{'}"},
    **{letter: rf"$\{name}$" for name, letter in GREEK.items()},
}
# The letters up to U+017E that the T1 encoding lacks.
MISSING = {0x126, 0x127, 0x138, 0x13F, 0x140, 0x149, 0x166, 0x167}


def typeset(text: str) -> str:
    """The prover's sentences with mathematical symbols. Not for users' names."""
    text = re.sub(r"\w+|[<>]=", lambda word: SYMBOLS.get(word[0], word[0]), text)
    return re.sub(r"(?<=\d)x(?=\d)", "×", text)


def prose(text: str) -> str:
    """A paragraph of a template, on one line."""
    return " ".join(text.split())


def around_formula(text: str) -> tuple[str, ...]:
    """The words before a theorem's bound on the steps, the bound, and the words after it."""
    match = re.fullmatch(r"(.*) Mix\(ε\) ≤ ceil\(([0-9. nN]*ln\([0-9. n]*/ε\))\) (.*)", text)
    return match.groups() if match else (text, "", "")


def printable(text: str) -> str:
    """Control characters and marks that reorder text are shown by their number."""
    return "".join(c if c.isprintable() else _code_point(c) for c in text)


def _code_point(character: str) -> str:
    return f"[U+{ord(character):04X}]"


def html_text(text: str) -> str:
    return html.escape(printable(text))


def latex_text(text: str) -> str:
    """Any text as itself. A character that pdflatex has no glyph for is shown by its number."""

    def one(c: str) -> str:
        known = " " <= c <= "~" or (0xC0 <= ord(c) <= 0x17E and ord(c) not in MISSING)
        return ESCAPES.get(c) or (c if known else latex_text(_code_point(c)))

    def word(letters: str) -> str:
        # A very long word or number may break anywhere, and must not overflow TeX's line buffer.
        pieces = [letters] if len(letters) <= 40 else re.findall("(?s).{1,8}", letters)
        joined = "\\allowbreak%\n".join("".join(map(one, piece)) for piece in pieces)
        return re.sub(r"([-,])(?=\1)", r"\1{}", joined)

    words = [word(letters) for letters in unicodedata.normalize("NFC", text).split(" ")]
    return "\n".join(" ".join(words[k : k + 1000]) for k in range(0, len(words), 1000))
