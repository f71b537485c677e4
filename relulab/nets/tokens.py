"""A model's own tokenizer, from its files or from the site."""

import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from relulab.errors import ModelError
from relulab.kit import browser
from relulab.nets.models import Tokenizer

# Many tokenizers spell each byte as one printable character: itself if it is printable, and else the next free one.
_PRINTABLE = [*range(33, 127), *range(161, 173), *range(174, 256)]
_BYTE_OF = {chr(byte): byte for byte in _PRINTABLE} | {
    chr(256 + at): byte for at, byte in enumerate(byte for byte in range(256) if byte not in _PRINTABLE)
}
_SPECIAL = ("bos_token", "eos_token", "unk_token", "pad_token")


def _spelled_bytes(spelling: str | None) -> bytes | None:
    if spelling is None:
        return None
    return bytes(map(_BYTE_OF.__getitem__, spelling)) if set(spelling) <= _BYTE_OF.keys() else spelling.encode()


def from_the_site() -> Tokenizer:
    cutter = browser.tokenizer(browser.fetch("model/tokenizer").decode())
    return Tokenizer(lambda text: cutter.encode(text).to_py(), lambda number: _spelled_bytes(cutter.spelling(number)))


def _content(cutter: Any) -> Callable[[int], bytes | None]:
    """By the tokenizer's own decoder, but keeping the bytes that are only a part of a character."""
    added = {number: token.content for number, token in cutter.get_added_tokens_decoder().items()}
    spells_bytes = cutter.decoder is not None and cutter.decoder.decode(["aĠb"]) == "a b"

    def content(number: int) -> bytes | None:
        if number in added:
            return added[number].encode()
        if (spelling := cutter.id_to_token(number)) is None or spells_bytes:
            return _spelled_bytes(spelling)
        if byte := re.fullmatch(r"<0x([0-9A-F]{2})>", spelling):
            return bytes.fromhex(byte[1])
        # After another token, since a decoder drops the space at the start of a text.
        return (cutter.decoder.decode(["a", spelling])[1:] if cutter.decoder else f" {spelling}").encode()

    return content


def _spelling(token: Any) -> Any:
    return token.get("content") if isinstance(token, dict) else token


def _opened(paths: Sequence[Path]) -> Any:
    import tokenizers

    try:
        if len(paths) == 1:
            return tokenizers.Tokenizer.from_file(str(paths[0]))
        cutter = tokenizers.Tokenizer(tokenizers.models.BPE.from_file(*map(str, paths)))
    except Exception as error:  # the library raises nothing narrower
        raise ModelError(f"{paths[0].name} is damaged ({error}).") from None
    cutter.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
    cutter.decoder = tokenizers.decoders.ByteLevel()
    return cutter


def _set_leading_space(splitter: Any, is_wanted: bool) -> None:
    if hasattr(splitter, "add_prefix_space"):
        splitter.add_prefix_space = is_wanted
    elif hasattr(splitter, "prepend_scheme") and is_wanted == (splitter.prepend_scheme == "never"):
        splitter.prepend_scheme = "first" if is_wanted else "never"


def read(paths: Sequence[Path], settings: Mapping[str, Any], token_count: int) -> tuple[Tokenizer, dict[str, int]]:
    """Also the numbers of the tokens that `settings` names, such as "bos_token". They are tokenizer_config.json's."""
    cutter = _opened(paths)
    cutter.no_truncation()
    cutter.no_padding()
    if (wants_space := settings.get("add_prefix_space")) is not None:
        _set_leading_space(cutter.pre_tokenizer, bool(wants_space))
    named = {role: spelling for role in _SPECIAL if (spelling := _spelling(settings.get(role)))}
    whole = {*named.values(), *map(_spelling, settings.get("added_tokens_decoder", {}).values()), "<|endoftext|>"}
    whole -= {token.content for token in cutter.get_added_tokens_decoder().values()}
    cutter.add_special_tokens([each for each in whole if each and cutter.token_to_id(each) is not None])

    def encode(text: str) -> list[int]:
        if max(ids := cutter.encode(text, add_special_tokens=False).ids, default=0) >= token_count:
            raise ModelError("The model's tokenizer gives a token that its weights lack. They do not belong together.")
        return ids

    content = _content(cutter)
    adds_space = b"".join(content(number) or b"" for number in encode("a")).startswith(b" ")
    if wants_space is not None and adds_space != bool(wants_space):
        raise ModelError(f"its tokenizer_config.json has add_prefix_space = {wants_space}, and its tokenizer differs.")
    numbers = {role: cutter.token_to_id(spelling) for role, spelling in named.items()}
    return Tokenizer(encode, content, adds_space), numbers
