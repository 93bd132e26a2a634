"""Writers of CEL and CDF files. Intensities are indexed [y, x].

A design is a dict from each probe set's name to its cells: (x, y, is a perfect match).
"""

import struct

import numpy as np


def header(chip, values):
    rows, columns = values.shape
    corners = "".join(f"GridCorner{corner}=1 1\n" for corner in ("UL", "UR", "LR", "LL"))
    return (
        f"Cols={columns}\nRows={rows}\nTotalX={columns}\nTotalY={rows}\nOffsetX=0\nOffsetY=0\n"
        f"{corners}Axis-invertX=0\nAxisInvertY=0\nswapXY=0\n"
        f"DatHeader=[0..9]  test:CLS=9 RWS=9 01/02/03 04:05:06 \x14  \x14 {chip}.1sq \x14  \x14 6\n"
        "Algorithm=Percentile\nAlgorithmParameters=Percentile:75;CellMargin:2\n"
    )


def text_cel(chip, values):
    cells = "".join(
        f"{x:3}\t{y:3}\t{value}\t1.0\t 25\n"
        for y, row in enumerate(values.tolist())
        for x, value in enumerate(row)
    )
    flags = "".join(f"\n[{s}]\nNumberCells=0\nCellHeader=X\tY\n" for s in ("MASKS", "OUTLIERS"))
    text = (
        f"[CEL]\nVersion=3\n\n[HEADER]\n{header(chip, values)}\n[INTENSITY]\n"
        f"NumberCells={values.size}\nCellHeader=X\tY\tMEAN\tSTDV\tNPIXELS\n{cells}{flags}"
    )
    return text.replace("\n", "\r\n").encode()


def binary_cel(chip, values):
    texts = [header(chip, values), "Percentile", "Percentile:75;CellMargin:2"]
    cells = np.ones(values.size, dtype="<f4,<f4,<i2")
    cells["f0"] = values.ravel()
    return (
        struct.pack("<5i", 64, 4, *values.shape, values.size)
        + b"".join(struct.pack("<i", len(text)) + text.encode() for text in texts)
        + struct.pack("<4i", 2, 0, 0, 0)
        + cells.tobytes()
    )


def calvin_cel(chip, values):
    def number(*values):
        return struct.pack(f">{len(values)}I", *values)

    def narrow(content):
        return number(len(content)) + content

    def wide(text):
        return number(len(text)) + text.encode("utf-16-be")

    def data_set(at, name, column):
        about = wide(name) + number(0, 1) + wide(name) + b"\6" + number(4, column.size)
        start = at + 8 + len(about)
        return number(start, start + 4 * column.size) + about + column.astype(">f4").tobytes()

    parameters = [
        ("array-type", chip.ljust(100, "\0").encode("utf-16-be"), "text/plain"),
        ("cel-rows", number(values.shape[0], 0, 0, 0), "text/x-calvin-integer-32"),
        ("cel-cols", number(values.shape[1], 0, 0, 0), "text/x-calvin-integer-32"),
    ]
    top = narrow(b"affymetrix-calvin-intensity") + narrow(b"id") + wide("") + wide("en-US")
    top += number(len(parameters))
    top += b"".join(wide(f"affymetrix-{n}") + narrow(v) + wide(t) for n, v, t in parameters)
    top += number(0)
    first = 10 + len(top) + 12 + len(wide("Default"))
    start = b"\x3b\1" + number(1, 10 + len(top)) + top + number(0, first, 2) + wide("Default")
    start += data_set(first, "StdDev", np.ones(values.size))
    return start + data_set(len(start), "Intensity", values.ravel())


def text_cdf(chip, shape, design):
    lines = ["[CDF]", "Version=GC3.0", "", "[Chip]", f"Name={chip}", f"Rows={shape[0]}"]
    lines += [f"Cols={shape[1]}", f"NumberOfUnits={len(design)}", f"MaxUnit={len(design)}"]
    lines += ["NumQCUnits=0", "ChipReference="]
    names = "X Y PROBE FEAT QUAL EXPOS POS CBASE PBASE TBASE ATOM INDEX CODONIND CODON REGIONTYPE REGION"
    for unit, (name, cells) in enumerate(design.items(), 1):
        sizes = [f"NumAtoms={len(cells) // 2}", f"NumCells={len(cells)}"]
        lines += ["", f"[Unit{unit}]", "Name=NONE", "Direction=1", *sizes, f"UnitNumber={unit}"]
        lines += ["UnitType=3", "NumberBlocks=1", "", f"[Unit{unit}_Block1]", f"Name={name}"]
        lines += ["BlockNumber=1", *sizes, "StartPosition=0", f"StopPosition={len(cells) // 2 - 1}"]
        lines.append("CellHeader=" + names.replace(" ", "\t"))
        lines += [
            f"Cell{i + 1}={x}\t{y}\tN\tcontrol\t{name}\t{i // 2}\t13\tA\t{'AT'[perfect]}\tA\t{i // 2}"
            f"\t{y * shape[1] + x}\t-1\t-1\t99\t"
            for i, (x, y, perfect) in enumerate(cells)
        ]
    return ("\r\n".join(lines) + "\r\n").encode()


def binary_cdf(shape, design):
    units = [
        struct.pack("<HB4iB", 1, 1, len(cells) // 2, 1, len(cells), unit, 2)
        + struct.pack("<2i2B2i64s", len(cells) // 2, len(cells), 2, 1, 0, 0, name.encode())
        + b"".join(
            struct.pack("<i2Hi2c", i // 2, x, y, i // 2, b"T" if perfect else b"A", b"A")
            for i, (x, y, perfect) in enumerate(cells)
        )
        for unit, (name, cells) in enumerate(design.items())
    ]
    start = struct.pack("<2i2H3i", 67, 1, shape[1], shape[0], len(design), 0, 0)
    start += b"".join(struct.pack("64s", name.encode()) for name in design)
    offsets = len(start) + 4 * len(units) + np.cumsum([0] + [len(unit) for unit in units[:-1]])
    return start + offsets.astype("<i4").tobytes() + b"".join(units)


def simulate_chip(shape, arrays, probes_per_set, seed=0):
    """A design that covers the chip, and intensities: normal noise, plus signal in some sets."""
    random = np.random.default_rng(seed)
    size = 2 * probes_per_set
    sets = shape[0] * shape[1] // size
    places = random.permutation(shape[0] * shape[1])[: sets * size].reshape(sets, size)
    design = {
        f"{unit}_at": [(p % shape[1], p // shape[1], i % 2 == 0) for i, p in enumerate(row)]
        for unit, row in enumerate(places.tolist())
    }
    level = np.where(random.random((sets, 1)) < 0.5, random.normal(9, 1.5, (sets, 1)), 2)
    level = level + random.normal(0, 0.7, (sets, probes_per_set))
    intensities = []
    for _ in range(arrays):
        values = random.normal(100, 12, shape[0] * shape[1])
        values[places[:, ::2]] += 2 ** (level + random.normal(0, 0.3, (sets, 1)))
        values = np.minimum(values * random.uniform(0.7, 1.5), 60000)  # scanners saturate
        intensities.append(np.round(4 * values).reshape(shape) / 4)
    return design, intensities
