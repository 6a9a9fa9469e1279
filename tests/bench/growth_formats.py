"""Writes one run in the formats whose collectors a benchmark cannot run.

usage: growth_formats.py STEPS NAMES BUFFERS DEPTH

It allocates BUFFERS blocks. Then each step calls NAMES kernels, DEPTH scopes deep.
"""

import json
import pickle
import sqlite3
import struct
import sys
from typing import BinaryIO, Dict, List, Tuple, Union

steps, names, buffers, depth = map(int, sys.argv[1:])
PAGE = 4096
HEAP = 1 << 32
TICK = 1000  # nanoseconds
START = 10 * buffers + 10
STEP = 2 * depth + 10 * names

# Each has its start, end and number. A kernel also has the address that it works on.
blocks = [((10 * block + 1) * TICK, HEAP + block * PAGE) for block in range(buffers)]
scopes = [
    ((first + level) * TICK, (first + STEP - level - 1) * TICK, level)
    for first in range(START, START + steps * STEP, STEP)
    for level in range(depth)
]
kernels = [
    (start * TICK, (start + 5) * TICK, name, HEAP + (step * names + name) % buffers * PAGE)
    for step in range(steps)
    for name in range(names)
    for start in [START + step * STEP + depth + 10 * name]
]


def perf_script(out: BinaryIO) -> None:
    callers = "".join(f"\t{4096 + at:x} level{at}+0x8 (/app)\n" for at in reversed(range(depth)))
    for start, _, name, _ in kernels:
        heading = f"app 7/7 {1 + start / 1e9:.6f}: 100 cycles: \n"
        out.write(f"{heading}\t{HEAP + name:x} kernel{name}+0x8 (/app)\n{callers}\n".encode())


def perf_stat(out: BinaryIO) -> None:
    for step in range(steps):
        for name in range(names):
            out.write(f"{step + 1}.000000000,{name + step},,event{name},1000,100.00,,\n".encode())


def pinatrace(out: BinaryIO) -> None:
    for _, _, name, address in kernels:
        for at in range(8):
            out.write(f"{0x400000 + 16 * name:#x}: {'RW'[name % 2]} {address + 8 * at:#x}\n".encode())
    out.write(b"#eof\n")


def drmemtrace(out: BinaryIO) -> None:
    read, write, step, call, leave, thread, process, header, footer = 0, 1, 10, 14, 16, 22, 24, 25, 26
    records = [(header, 0, 6), (thread, 4, 1), (process, 4, 100)]
    callers = [0x400000 + 64 * level for level in range(depth)]
    for first in range(0, len(kernels), names):
        records += [(call, 4, code) for code in callers]
        for _, _, name, address in kernels[first : first + names]:
            code = 0x600000 + 64 * name
            records += [(call, 4, 0x500000 + 4 * name), (step, 4, code)]
            records += [(write if name % 2 else read, 8, address), (leave, 4, code + 4)]
        records += [(leave, 4, 0x500000 + 4 * names)]
        records += [(leave, 4, code + 4) for code in reversed(callers[1:])]
        records += [(step, 4, callers[0] + 4)]
    out.writelines(struct.pack("<HHQ", *record) for record in records + [(footer, 0, 0)])


def varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number % 128 + 128]) + varint(number >> 7)


def message(*fields: Tuple[int, Union[int, bytes]]) -> bytes:
    return b"".join(
        varint(tag << 3) + varint(value)
        if isinstance(value, int)
        else varint(tag << 3 | 2) + varint(len(value)) + value
        for tag, value in fields
    )


def perfetto(out: BinaryIO) -> None:
    """The numbers of the fields are in import/formats/perfetto/messages.proto."""
    out.write(message((1, message((60, message((1, 1), (4, message((1, 5), (2, 6)))))))))
    spans = [(start, end, f"level{level}") for start, end, level in scopes]
    for start, end, name in spans + [(start, end, f"kernel{at}") for start, end, at, _ in kernels]:
        for time, event in (start, [(9, 1), (23, name.encode())]), (end, [(9, 2)]):
            out.write(message((1, message((8, time), (11, message((11, 1), *event))))))


def nsys(out: BinaryIO) -> None:
    process = 1 << 24
    tables: Dict[str, List[tuple]] = {
        "StringIds(id INTEGER PRIMARY KEY, value)": [(1, "cudaLaunchKernel")]
        + [(2 + name, f"kernel{name}") for name in range(names)],
        "NVTX_EVENTS(start, end, eventType, text, globalTid)": [
            (start, end, 59, f"level{level}", process | 5) for start, end, level in scopes
        ],
        "CUPTI_ACTIVITY_KIND_RUNTIME(start, end, globalTid, correlationId, nameId)": [
            (start, end, process | 5, start, 1) for start, end, _, _ in kernels
        ],
        "CUPTI_ACTIVITY_KIND_KERNEL(start, end, deviceId, streamId, globalPid, correlationId,"
        " shortName)": [(end, end + 4 * TICK, 0, 7, process, start, 2 + at) for start, end, at, _ in kernels],
        "CUDA_GPU_MEMORY_USAGE_EVENTS(start, globalPid, deviceId, address, bytes, memKind,"
        " memoryOperationType, correlationId)": [
            (time, process, 0, address, PAGE, 2, 0, 0) for time, address in blocks
        ],
    }
    with sqlite3.connect(out.name) as database:
        for table, rows in tables.items():
            database.execute(f"CREATE TABLE {table}")
            places = ",".join("?" * len(rows[0]))
            database.executemany(f"INSERT INTO {table.split('(')[0]} VALUES ({places})", rows)


def rocprof(out: BinaryIO) -> None:
    def record(start: int, end: int, link: int, **more: object) -> Dict[str, object]:
        times = {"start_timestamp": start, "end_timestamp": end}
        return {"thread_id": 9, "correlation_id": {"internal": link}, **times, **more}

    agent = {"handle": 71}
    run = {
        "agents": [{"id": agent, "type": 2, "logical_node_type_id": 0}],
        "strings": {
            "buffer_records": [
                {"kind": "HIP_RUNTIME_API", "operations": ["hipLaunchKernel"]},
                {"kind": "MARKER_CORE_RANGE_API", "operations": ["roctxThreadRangeA"]},
                {"kind": "MEMORY_ALLOCATION", "operations": ["MEMORY_ALLOCATION_ALLOCATE"]},
            ],
            "marker_api": [{"key": start, "value": f"level{at}"} for start, _, at in scopes],
        },
        "kernel_symbols": [{"kernel_id": at, "kernel_name": f"kernel{at}"} for at in range(names)],
        "buffer_records": {
            "marker_api": [record(start, end, start, kind=1, operation=0) for start, end, _ in scopes],
            "hip_api": [record(start, end, start, kind=0, operation=0) for start, end, _, _ in kernels],
            "kernel_dispatch": [
                record(end, end + 4 * TICK, start, dispatch_info={"agent_id": agent, "kernel_id": name})
                for start, end, name, _ in kernels
            ],
            "memory_allocation": [
                record(at, at + 1, at, kind=2, operation=0, agent_id=agent, address=hex(address),
                       allocation_size=PAGE)
                for at, address in blocks
            ],
        },
    }
    out.write(json.dumps({"rocprofiler-sdk-tool": [run]}).encode())


def torch_snapshot(out: BinaryIO) -> None:
    callers = [{"line": at + 1, "filename": "model.py", "name": "forward"} for at in range(depth)]

    def event(action: str, time: int, address: int, line: int) -> Dict[str, object]:
        frames = [{"line": line + 1, "filename": "kernels.py", "name": "run"}] + callers
        return {"action": action, "addr": address, "size": PAGE, "time_us": time, "frames": frames}

    events = [event("alloc", time, address, names + time // TICK) for time, address in blocks]
    for start, end, name, _ in kernels:
        events += [event("alloc", start, PAGE, name), event("free_completed", end, PAGE, name)]
    pickle.dump({"segments": [], "device_traces": [events]}, out)


for writer in perf_script, perf_stat, pinatrace, drmemtrace, perfetto, nsys, rocprof, torch_snapshot:
    with open(writer.__name__.replace("_", "-") + ".trace", "wb") as file:
        writer(file)
