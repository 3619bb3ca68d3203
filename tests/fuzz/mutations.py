"""Seeded damage that knows each kind of file, and so gets past syntax, checksums and zlib."""

import base64
import copy
import io
import json
import re
import struct
import zlib
from contextlib import suppress
from xml.etree import ElementTree

import numpy as np
from PIL import Image
from scipy.io import loadmat, savemat

from scenetree.formats import ann
from scenetree.scene.coco_counts import decode_counts, encode_counts
from tests.names import AWKWARD_NAMES

INTEGERS = [0, 1, -1, 2, 3, 7, 20, 30, 255, 256, 600, 601, 10_001, 65_535, 99_999, 10**6, 10**7]
INTEGERS += [2**29 - 1, 2**30, 2**31 - 1, 2**31, -(2**31), 2**32 - 1, 2**63 - 1, 2**64, 10**400]
NUMBERS = [*INTEGERS, 0.5, -0.5, 1e-320, 9e6, -9e6, 1e39, 1e308, float("nan"), float("inf")]
TEXTS = ["", " ", ".", "..", "\0", "\n", "\ud800", "²", "٣", "1e999", "nan", "-1", "#12", "red"]
TEXTS += ["../outside.txt", "C:\\a.jpg", "a.jpg/", "a" * 300 + ".jpg", "9" * 5000, *AWKWARD_NAMES]
DEEP = "stands for deep nesting"
OTHERS = [None, True, False, [], {}, [[]], [None], {"": {}}, DEEP]
TOKEN = re.compile(rb"-?[\d.]+|\w+|(?s:.)")
PNG = b"\x89PNG\r\n\x1a\n"


def mutate(name, content, rng):
    """Mostly by the file's structure, and byte by byte where earlier damage has left none."""
    by_structure = BY_SUFFIX.get(name.rpartition(".")[2], binary)
    if rng.random() < 0.9:
        with suppress(Exception):
            return by_structure(content, rng)
    return rng.choice([binary, tokens])(content, rng)


def binary(content, rng, keep_length=False):
    start = rng.randrange(len(content) + 1)
    end = start + rng.choice([1, 2, 4, 8, 64])
    piece = content[start:end]
    match rng.randrange(4 if keep_length or rng.random() < 0.7 else 8):
        case 0:
            piece = rng.randbytes(len(piece))
        case 1:
            piece = bytes(byte ^ 1 << rng.randrange(8) for byte in piece[:1]) + piece[1:]
        case 2 | 3:
            start -= start % rng.choice([1, 4, 4])
            number, order = rng.choice([*INTEGERS, *range(20)]) % 2**32, rng.choice("<<>")
            piece = struct.pack(order + "I", number)
            if rng.random() < 0.15:
                piece = struct.pack("<d", rng.choice(NUMBERS[len(INTEGERS) :]))
            end = start + len(piece)
        case 4:
            piece = b""
        case 5:
            piece *= rng.choice([2, 3, 1000])
        case 6:
            return content[:start]
        case 7:
            piece = content[rng.randrange(len(content) + 1) :][:64]
    changed = content[:start] + piece + content[end:]
    return changed[: len(content)] if keep_length else changed


def tokens(content, rng):
    found = TOKEN.findall(content[:100_000]) or [b""]
    words = [at for at, token in enumerate(found) if token[-1:].isalnum()]
    at = rng.choice(words if words and rng.random() < 0.7 else range(len(found)))
    span = b"".join(found[at : at + rng.randrange(1, 12)])
    odd = str(rng.choice(NUMBERS + TEXTS)).encode(errors="surrogatepass")
    syntax = rng.choice([b"[", b"{a: ", b"&a [*a]", b"*a", b"!!set ", b"? ", b"\r\n", b":", b","])
    repeated = rng.choice([span, syntax]) * rng.choice([2, 2, 3, 40, 3000])
    found[at] = rng.choice([odd, odd, odd, syntax, repeated, rng.choice(found), b""])
    return b"".join(found)


def value(old, rng, peers):
    """Something in place of one JSON value: a near miss, an extreme, or another of the file's."""
    if rng.random() < 0.2:
        return copy.deepcopy(rng.choice(rng.choice([peers, OTHERS, NUMBERS, TEXTS])))
    if rng.random() < 0.25:
        return copy.deepcopy(rng.choice([peer for peer in peers if type(peer) is type(old)]))
    if isinstance(old, bool):
        return not old
    if isinstance(old, int | float | None):
        return rng.choice(NUMBERS) if rng.random() < 0.6 else (old or 0) + rng.randint(-3, 3)
    if isinstance(old, str):
        return text(old, rng)
    if isinstance(old, dict):
        donor = rng.choice([peer for peer in peers if isinstance(peer, dict)])
        return copy.deepcopy(donor | old if rng.random() < 0.5 else old | donor)
    times = rng.choice([2, 2, 3, 40] if len(str(old)) > 200 else [2, 3, 500])
    return rng.choice([old[::-1], old[:-1], old[1:], old[:1], [old], old * times])


def text(old, rng):
    if len(old) > 7 and rng.random() < 0.7:
        with suppress(ValueError):
            inner = base64.b64decode(old, validate=True)
            inner = png(inner, rng) if inner.startswith(PNG) else binary(inner, rng)
            return base64.b64encode(inner).decode()
    if rng.random() < 0.4:
        return rng.choice(TEXTS + [str(number) for number in NUMBERS])
    return rng.choice([tokens, digits])(old.encode(errors="replace"), rng).decode(errors="replace")


def digits(content, rng):
    """Damage that stays within the alphabet of COCO's run-length text."""
    at = rng.randrange(len(content) + 1)
    piece = bytes(rng.choices(rng.choice([range(48, 112), b"0O_o"]), k=rng.choice([0, 1, 2, 8])))
    return content[:at] + piece + content[at + rng.randrange(3) :]


def slots(holder):
    for key in holder if isinstance(holder, dict) else range(min(len(holder), 12)):
        yield holder, key
        if isinstance(holder[key], dict | list):
            yield from slots(holder[key])


def in_json(content, rng):
    root = [json.loads(content)]
    places = list(slots(root))
    holder, key = rng.choice(places)
    if holder is not root and rng.random() < 0.1:
        del holder[key]
    else:
        holder[key] = value(holder[key], rng, [each[at] for each, at in places])
    depth = rng.choice([40, 400, 900, 5000])
    return json.dumps(root[0]).replace(f'"{DEEP}"', "[" * depth + "]" * depth).encode()


def in_json_lines(content, rng):
    lines = content.splitlines()
    at = rng.randrange(len(lines))
    lines[at] = in_json(lines[at], rng)
    return b"\n".join(lines) + b"\n"


def in_xml(content, rng):
    root = ElementTree.fromstring(content)
    elements = list(root.iter())
    places = [(each, key) for each in elements for key in [None, *each.attrib]]
    element, key = rng.choice(places)
    if key and rng.random() < 0.1:
        del element.attrib[key]
    elif key:
        element.set(key, text(element.get(key), rng))
    elif not len(element) and rng.random() < 0.7:
        element.text = text(element.text or "", rng)
    elif rng.random() < 0.3:
        element.tag = rng.choice(elements).tag
    elif len(element) and rng.random() < 0.5:
        element.remove(rng.choice(element))
    else:
        element.extend([copy.deepcopy(rng.choice([*element] or elements))] * rng.choice([1, 1, 40]))
    return ElementTree.tostring(root)


def array(old, rng):
    kind = rng.choice(["?", "u1", "i1", "u2", "i4", "u8", "i8", "f4", "f8", "c16"])
    noise = np.random.default_rng(rng.getrandbits(32))
    match rng.randrange(5):
        case 0:
            return old.astype(kind)
        case 1:
            return rng.choice([old.T, old[:0], old[:1], old[1:], old[None], np.dstack([old] * 3)])
        case 2:
            return noise.integers(0, rng.choice([2, 5, 256, 70_000]), old.shape).astype(old.dtype)
    new = old.astype(rng.choice([old.dtype, kind]))
    odd = np.array(float(rng.choice([n for n in NUMBERS if n != 10**400]))).astype(new.dtype)
    new[noise.random(new.shape) < rng.choice([0.01, 0.2, 1])] = odd
    return new


def png(content, rng):
    if rng.random() < 0.5:
        with suppress(Exception):
            image, buffer = Image.open(io.BytesIO(content)), io.BytesIO()
            if image.width * image.height < 10**5:
                mode = rng.choice(["1", "L", "LA", "P", "RGB", "RGBA", "I;16", None, None, None])
                pixels = np.asarray(image)
                image = image.convert(mode) if mode else Image.fromarray(array(pixels, rng))
                image.save(buffer, "PNG")
                return buffer.getvalue()
    chunks, at = [], len(PNG)
    while at + 12 <= len(content):
        size = int.from_bytes(content[at : at + 4])
        chunks.append([content[at + 4 : at + 8], content[at + 8 : at + 8 + size]])
        at += 12 + size
    chunk = rng.choice(chunks[:-1])
    if rng.random() < 0.2:
        kind = rng.choice([b"tRNS", b"PLTE", b"eXIf", b"acTL", b"fcTL", b"iCCP", b"zTXt", b"IHDR"])
        chunks.insert(rng.randrange(1, len(chunks)), [kind, rng.randbytes(rng.randrange(30))])
    elif chunk[0] == b"IDAT":
        chunk[1] = zlib.compress(binary(zlib.decompress(chunk[1]), rng))
    else:
        chunk[1] = binary(chunk[1], rng, keep_length=True)
    return PNG + b"".join(
        len(body).to_bytes(4) + kind + body + zlib.crc32(kind + body).to_bytes(4)
        for kind, body in chunks
    )


def in_matlab(content, rng):
    """Damage inside the compressed element. Seeds have one variable, so one element."""
    head, element = content[:128], zlib.decompress(content[136:])
    packed = zlib.compress(binary(element, rng, keep_length=rng.random() < 0.8))
    return head + struct.pack("<II", 15, len(packed)) + packed


def matlab_bytes(variables):
    buffer = io.BytesIO()
    savemat(buffer, variables, do_compression=True)
    return b"MATLAB 5.0".ljust(116) + buffer.getvalue()[116:]


def matlab_variant(content, rng):
    """A well-formed file with the wrong things in it. Only for seeds: scipy crashes on damage."""
    root = loadmat(io.BytesIO(content))
    root = {name: each for name, each in root.items() if not name.startswith("__")}

    def places(holder, keys):
        for key in keys:
            yield holder, key
            inner = holder[key]
            for field in inner.dtype.names or ():
                yield from places(inner[field], np.ndindex(inner.shape))
            if inner.dtype == object:
                yield from places(inner, np.ndindex(inner.shape))

    found = list(places(root, root))
    holder, key = rng.choice(found)
    other, other_key = rng.choice(found)
    choices = [np.array(["ab", "cd"]), "", "x_" + "9" * 5000, 3.5, {"x": 1}, np.empty(0, object)]
    choices += [copy.deepcopy(other[other_key]), np.tile(holder[key], 2), holder[key][:0]]
    is_numeric = holder[key].dtype.kind in "buif" and rng.random() < 0.7
    holder[key] = array(holder[key], rng) if is_numeric else rng.choice(choices)
    return matlab_bytes(root)


def in_npy(content, rng):
    if rng.random() < 0.3:
        return tokens(content[:128], rng)[:127].ljust(127) + content[127:]
    buffer = io.BytesIO()
    np.save(buffer, array(np.lib.format.read_array(io.BytesIO(content[:100_000])), rng))
    return buffer.getvalue()


def in_ann(content, rng):
    """Change a region's parent, rank or runs, and keep the lengths that frame them right."""
    records = [[*each[:2], each.runs.tolist(), each.name] for each in ann._parse(content)]
    parts = []
    for parent, rank, runs, name in json.loads(in_json(json.dumps(records), rng)):
        pixels = [(start + n) % 2**32 for start, end in runs for n in range(min(end - start, 999))]
        head = struct.pack(f"<idI{len(pixels)}I", parent, rank, len(pixels), *pixels)
        name = name.encode(errors="surrogatepass")
        parts.append(head + struct.pack(f"<II{len(name) + 1}s4d", 1, len(name), name, 1, 0, 0, 1))
    return struct.pack("<I", len(parts)) + b"".join(parts)


def in_counts(content, rng):
    """Half the time, runs that still add up, though some are empty or negative."""
    if rng.random() < 0.5:
        return digits(content, rng)
    counts = decode_counts(content).tolist()
    at, size = rng.randrange(len(counts)), rng.choice([0, 0, 1, 2, 17, -1, 2**31, 2**32])
    counts[at : at + 1] = rng.choice([[size, counts[at] - size], [counts[at] - size, 0, size]])
    return encode_counts(np.array(counts)).encode()


BY_SUFFIX = {
    "ann": in_ann,
    "json": in_json,
    "jsonl": in_json_lines,
    "xml": in_xml,
    "png": png,
    "mat": in_matlab,
    "npy": in_npy,
    "txt": tokens,
    "csv": tokens,
    "yaml": tokens,
    "counts": in_counts,
}
