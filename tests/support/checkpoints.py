"""usage: checkpoints.py KIND FORM PROTOCOL. A checkpoint as torch.save writes it, without torch.
FORM is zip, deflated, unchecked (no CRCs) or old; or pt2, distcp or its metadata, for a KIND that is a
flat dictionary. A storage's bytes are its key, repeated."""

import argparse
import io
import json
import pickle
import struct
import sys
import types
import zipfile
from collections import OrderedDict

torch = sys.modules["torch"] = types.ModuleType("torch")
WIDTHS = {"FloatStorage": 4, "HalfStorage": 2, "LongStorage": 8, "UntypedStorage": 1}
REBUILDERS = ["_rebuild_tensor_v2", "_rebuild_tensor_v3", "_rebuild_parameter"]
for name in [*WIDTHS, *REBUILDERS, "float8_e5m2", "Module", "Size", "Record"]:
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


def exported():
    square, rest = Storage(12), Storage(5)
    return {"w": tensor(square, (4, 3), (1, 4)), "tied": tensor(square, (12,), (1,)), "b": tensor(rest, (3,), (1,), 2)}


class Pickler(pickle.Pickler):
    def persistent_id(self, thing):
        if isinstance(thing, Storage):
            return "storage", getattr(torch, thing.kind), thing.key, "cpu", thing.count, *[None] * (form == "old")
        return None


def pickled(thing):
    out = io.BytesIO()
    Pickler(out, protocol).dump(thing)
    return out.getvalue()


def zipped(members):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED if form == "deflated" else zipfile.ZIP_STORED) as archive:
        for name, data in members.items():
            archive.writestr(f"archive/{name}", data)
        for member in archive.infolist() if form in ("unchecked", "pt2") else []:
            member.CRC = 0
    return out.getvalue()


def saved(data, own):
    return zipped({"data.pkl": data, **{f"data/{storage.key}": storage.data for storage in own}, "version": "3\n"})


def old(data):
    facts = 0x1950A86A20F9469CFC6C, 1001, {"little_endian": True}
    leading = b"".join(pickle.dumps(fact, protocol) for fact in facts)
    keys = pickle.dumps([storage.key for storage in storages], protocol)
    return leading + data + keys + b"".join(struct.pack("<Q", storage.count) + storage.data for storage in storages)


def pt2(tensors):
    """As torch.export.save writes it, with two more weights that are pickled: a subclass's, and AOTInductor's."""
    config = {"own": {"path_name": "pickled", "use_pickle": True}}
    for name, view in tensors.items():
        storage, offset, sizes, strides, *_ = view.reduced[1]
        meta = {"dtype": 7, "storage_offset": {"as_int": offset}}
        meta |= {"sizes": [{"as_int": n} for n in sizes], "strides": [{"as_int": n} for n in strides]}
        config[name] = {"path_name": f"weight_{storage.key}", "use_pickle": False, "tensor_meta": meta}
    members = {f"data/weights/weight_{storage.key}": storage.data for storage in storages}
    members["data/weights/pickled"] = saved(pickled(tensor(Storage(2), (2,), (1,))), storages[-1:])
    members["data/weights/weight_9"] = saved(pickled(tensor(Storage(1), (), ())), storages[-1:])
    members["data/aotinductor/model/weights_config.json"] = json.dumps({"compiled": ["weight_9", [], [], 0]})
    members["data/weights/model_weights_config.json"] = json.dumps({"config": config})
    return zipped({**members, "archive_format": "pt2", ".data/version": "6\n"})


def record(**fields):
    thing = torch.Record()
    vars(thing).update(fields)
    return thing


def distcp(tensors):
    """The shard and its metadata, in which another rank has the second piece of the first tensor."""
    shard, places = b"", {}
    for name, view in tensors.items():
        index = record(fqn=name, offset=Call(torch.Size, (0, 0)))
        places[index] = record(relative_path="__0_0.distcp", offset=len(shard))
        shard += saved(pickled(view), view.reduced[1][:1])
    index = record(fqn=next(iter(tensors)), offset=Call(torch.Size, (4, 0)))
    places[index] = record(relative_path="__1_0.distcp", offset=0)
    return shard if form == "distcp" else pickled(record(storage_data=places))


ABSURD = {"stack": b"N" * 2000000, "memo": b"Nr\xff\xff\xff\x7f", "opcode": b"\xff"}
kind, form, protocol = sys.argv[1], sys.argv[2], int(sys.argv[3])
if form in ("pt2", "distcp", "metadata"):
    sys.stdout.buffer.write((pt2 if form == "pt2" else distcp)(globals()[kind]()))
else:
    root = b"\x80\x02" + ABSURD[kind] if kind in ABSURD else pickled(globals()[kind]())
    sys.stdout.buffer.write(old(root) if form == "old" else saved(root, storages))
