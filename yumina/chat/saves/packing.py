"""JSON inside a string of a record, which costs a request little until it is asked for."""

import json
import zlib
from base64 import b64decode, b64encode
from collections.abc import Mapping
from typing import Any

from yumina.files.documents import PlainDocument
from yumina.files.fields import Fields
from yumina.syntax import limits
from yumina.syntax.messages import phrase

packed = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), check_circular=False).encode


def compressed(data: object) -> str:
    """A request passes over many states. In base64, one has no escapes to slow its parser."""
    return b64encode(zlib.compress(packed(data).encode(errors="surrogatepass"), 1)).decode()


def unpacked(holder: Fields, key: str, beside: Mapping[str, Any]) -> Fields:
    """The object that a string holds, with other members `beside` it. Raises `YuminaError`."""
    try:
        return Fields.of(PlainDocument({**beside, **json.loads(holder.string(key))}))
    except (TypeError, ValueError, RecursionError):
        return _damaged(holder, key)


def decompressed(holder: Fields, key: str) -> Fields:
    """The same for a compressed one. Format 2 has the object itself."""
    if not isinstance(holder.get(key), str):
        return holder.child(key)
    try:
        data = zlib.decompressobj().decompress(b64decode(holder.string(key)), limits.SAVE_BYTES)
        return Fields.of(PlainDocument(json.loads(data)))
    except (ValueError, RecursionError, zlib.error):
        return _damaged(holder, key)


def _damaged(holder: Fields, key: str) -> Fields:
    holder.fault(key, phrase("this part of the record is damaged"))
    holder.finish()
    return holder
