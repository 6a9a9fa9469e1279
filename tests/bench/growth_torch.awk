# Writes the PyTorch trace of one rank, with the same variables as growth_program.awk and `rank`.
function event(phase, category, name, place, start, rest) {
    printf ",\n{\"ph\": \"%s\", \"cat\": \"%s\", \"name\": \"%s\", %s, \"ts\": %d, %s}",
        phase, category, name, place, start, rest
}

function scope(category, name, place, start, end, args) {
    event("X", category, name, place, start, sprintf("\"dur\": %d, \"args\": {%s}", end - start, args))
}

function memory(block, sign) {
    event("i", "cpu_instant_event", "[memory]", host, now++,
        sprintf("\"args\": {\"Device Type\": 1, \"Device Id\": 0, \"Addr\": %d, \"Bytes\": %d}",
            (block + 1) * 4096, sign * (512 + block % 7 * 512)))
}

function launch(operator, kernel, stream,    start, link) {
    start = now
    link = "\"correlation\": " ++launches
    scope("cuda_runtime", "cudaLaunchKernel", host, now + 1, now + 3, link)
    busy = busy > now + 4 ? busy : now + 4
    scope("kernel", kernel, "\"pid\": 0, \"tid\": " stream, busy, busy + 1 + launches * 7 % 9, link)
    busy += 1 + launches * 7 % 9
    scope("cpu_op", operator, host, start, now += 6 + (launches + rank) % 3, "")
}

BEGIN {
    host = "\"pid\": 100, \"tid\": 100"
    now = 1000
    printf "{\"distributedInfo\": {\"rank\": %d}, \"traceEvents\": [{}", rank
    for (b = 0; b < buffers; b++) {
        scope("cpu_op", "parameter" b, host, now, now + 2, "")
        memory(b, 1)
        now += 2
    }
    for (step = 0; step < steps; step++) {
        first = now
        now += depth + 1
        for (k = 0; k < names; k++) {
            memory(buffers, 1)
            launch("aten::op" k, "kernel" k, 7)
            memory(buffers, -1)
        }
        launch("nccl:all_reduce", "ncclKernel_AllReduce", 20)
        scope("cuda_runtime", "cudaDeviceSynchronize", host, now, now = busy + 9, "")
        for (d = depth; d > 0; d--)
            scope("python_function", "model.py(" d "): forward", host, first + d, ++now, "")
        scope("user_annotation", "ProfilerStep#" step, host, first, ++now, "")
    }
    print "]}"
}
