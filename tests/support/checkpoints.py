"""usage: checkpoints.py KIND FORM PROTOCOL. A checkpoint as torch.save writes it, without torch.
FORM is zip, deflated or old. A storage's bytes are its key, repeated."""

import argparse
import io
import pickle
import struct
import sys
import types
import zipfile
from collections import OrderedDict

torch = sys.modules["torch"] = types.ModuleType("torch")
WIDTHS = {"FloatStorage": 4, "HalfStorage": 2, "LongStorage": 8, "UntypedStorage": 1}
for name in [*WIDTHS, "_rebuild_tensor_v2", "_rebuild_tensor_v3", "_rebuild_parameter", "float8_e5m2", "Module"]:
    setattr(torch, name, type(name, (), {"__module__": "torch"}))
storages = []


class Storage:
    def __init__(self, count, kind="FloatStorage"):
        self.key, self.count, self.kind = str(len(storages)), count, kind
        self.data = self.key.encode() * count * WIDTHS[kind]
        storages.append(self)


class Call:
    def __init__(self, function, *arguments):
        self.reduced = function, arguments

    def __reduce__(self):
        return self.reduced


def tensor(storage, sizes, strides, offset=0, dtype=None):
    arguments = storage, offset, sizes, strides, False, OrderedDict()
    return Call(torch._rebuild_tensor_v3, *arguments, dtype) if dtype else Call(torch._rebuild_tensor_v2, *arguments)


def training():
    shared = Storage(12, "HalfStorage")
    model = OrderedDict(embed=tensor(shared, (4, 3), (3, 1)), head=tensor(shared, (4, 3), (3, 1)))
    state = {0: {"exp_avg": tensor(Storage(12), (4, 3), (3, 1)), "step": tensor(Storage(1, "LongStorage"), (), ())}}
    return {"model": model, "optimizer": {"state": state, "groups": [{"lr": 0.1, "params": [0]}]}, "epoch": 3}


def views():
    flat = Storage(100)
    return {
        "slices": [tensor(flat, (10,), (1,)), tensor(flat, (2, 5), (5, 1), offset=10)],
        "expanded": tensor(Storage(1), (50,), (0,)),
        "fp8": tensor(Storage(6, "UntypedStorage"), (6,), (1,), dtype=torch.float8_e5m2),
    }


def overlaps():
    fused, square, flat, wide, twice = Storage(48), Storage(12), Storage(100), Storage(40), Storage(6)
    one_object = tensor(twice, (6,), (1,))
    return {
        "q": tensor(fused, (4, 4), (12, 1)),
        "k": tensor(fused, (4, 4), (12, 1), offset=4),
        "tied": tensor(fused, (4, 4), (12, 1), offset=4),
        "row": tensor(square, (4,), (1,), offset=4),
        "transposed": tensor(square, (4, 3), (1, 4)),
        "left": tensor(flat, (60,), (1,)),
        "right": tensor(flat, (60,), (1,), offset=40),
        "column": tensor(wide, (4, 2), (10, 1), offset=8),
        "first": one_object,
        "again": [one_object],
    }


def doubling():
    """One tensor under 2 ** 40 names."""
    thing = tensor(Storage(1), (), ())
    for _ in range(40):
        thing = thing, thing
    return thing


def objects():
    """A whole module, a cycle, a class that we do not know, and a call that must not be made."""
    layer, module = torch.Module(), torch.Module()
    layer._parameters = {"weight": Call(torch._rebuild_parameter, tensor(Storage(2), (2,), (1,)), True)}
    module._modules, module.itself = {"fc": layer}, module
    return {
        "net": module,
        "settings": argparse.Namespace(mean=tensor(Storage(3), (3,), (1,)), names={"a", "b"}, raw=bytes(700)),
        "pairs": Call(OrderedDict, [["old", tensor(Storage(4), (4,), (1,))]]),
        "trap": Call(open, "ran", "w"),
    }


class Pickler(pickle.Pickler):
    def persistent_id(self, thing):
        if isinstance(thing, Storage):
            return "storage", getattr(torch, thing.kind), thing.key, "cpu", thing.count, *[None] * (form == "old")
        return None


ABSURD = {"stack": b"N" * 2000000, "memo": b"Nr\xff\xff\xff\x7f", "opcode": b"\xff"}
kind, form, protocol = sys.argv[1], sys.argv[2], int(sys.argv[3])
pickled = io.BytesIO(b"\x80\x02" + ABSURD.get(kind, b""))
if kind not in ABSURD:
    Pickler(pickled, protocol).dump(globals()[kind]())
out = io.BytesIO()
if form == "old":
    for thing in 0x1950A86A20F9469CFC6C, 1001, {"little_endian": True}:
        pickle.dump(thing, out, protocol)
    out.write(pickled.getvalue() + pickle.dumps([storage.key for storage in storages], protocol))
    for storage in storages:
        out.write(struct.pack("<Q", storage.count) + storage.data)
else:
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED if form == "deflated" else zipfile.ZIP_STORED) as archive:
        archive.writestr("archive/data.pkl", pickled.getvalue())
        for storage in storages:
            archive.writestr(f"archive/data/{storage.key}", storage.data)
        archive.writestr("archive/version", "3\n")
sys.stdout.buffer.write(out.getvalue())
