"""A text file's bytes as UTF-8, or the place where they are damaged."""

import codecs
import io
from itertools import islice

ENCODINGS = ("utf-8", "windows-1252")


def as_utf8(content: bytes, encoding: str | None) -> bytes:
    if encoding is not None or not content.isascii():
        content = _recoded(content, encoding or _encoding(content))
    if (offset := content.find(b"\0")) >= 0:
        raise ValueError(
            f"line {last_line(content[:offset])} has a NUL character. Remove it, or pass "
            'encoding if the file has another, such as "utf-16-le".'
        )
    return content


def _recoded(content: bytes, name: str) -> bytes:
    # Python reads these in pieces only after a byte-order mark. Windows writes the low byte first.
    if (codec := codecs.lookup(name).name) in ("utf-16", "utf-32"):
        name = name if b"\xff" in content[:4] and b"\xfe" in content[:4] else f"{codec}-le"
    source, result = io.BytesIO(content), io.BytesIO()
    text = io.TextIOWrapper(source, name, newline="")
    try:
        # In pieces, because one emoji makes a Python string take four bytes a character.
        result.write(text.read(1).removeprefix("\ufeff").encode())
        while piece := text.read(2**20):
            result.write(piece.encode())
    except UnicodeDecodeError as error:
        offset = source.tell() - len(error.object) + error.start
        line = last_line(content[:offset].decode(name, "replace").encode())
        raise ValueError(
            f"line {line} is not valid {name.upper()} at byte {offset + 1} of the file "
            f"({content[offset]:#04x}). Mend it, or pass encoding if the file has another."
        ) from None
    return result.getvalue()


def last_line(start: bytes) -> int:
    return start.count(b"\n") + start.count(b"\r") - start.count(b"\r\n") + 1


def _encoding(content: bytes) -> str:
    from bs4.dammit import EncodingDetector, UnicodeDammit

    if marked := EncodingDetector.strip_byte_order_mark(content[:4])[1]:
        return marked
    # Lines of plain ASCII say nothing about the encoding.
    sample = b"".join(islice((line for line in io.BytesIO(content) if not line.isascii()), 10**4))
    found = UnicodeDammit(sample, user_encodings=ENCODINGS).original_encoding
    return found if found == "windows-1252" and not _is_damaged_utf8(content) else "utf-8"


def _is_damaged_utf8(content: bytes) -> bool:
    """Windows-1252 accepts nearly any bytes, so it would hide the damage and turn é into Ã©."""
    valid = content.decode("utf-8", "ignore").encode()
    accents = valid.translate(None, bytes(range(128)))
    # Windows-1252 text is valid UTF-8 here and there by chance, as in ß“, but rarely after Â or Ã.
    is_common = any(start in accents for start in (b"\xc2", b"\xc3", b"\xe2\x80"))
    return is_common or len(accents.decode()) >= len(content) - len(valid)
