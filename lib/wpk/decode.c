#include "wpk/decode.h"

#include <inttypes.h>
#include <stdlib.h>
#include <zstd_errors.h>

void decode_space_free(void *item)
{
    struct decode_space *space = item;

    workspace_free(&space->numbers);
    ZSTD_freeDCtx(space->zstd);
    buffer_free(&space->old);
    buffer_free(&space->literals);
}

/* A coding leaves a cause only if memory runs out, so the other is set beforehand. */
bool decode_block(struct decode_space *space, const struct command *command, const uint8_t *coded,
                  const uint8_t *old, uint8_t *bytes)
{
    struct block block = {.type = &number_types[command->type],
                          .bytes = bytes,
                          .count = command_count(command),
                          .old = old};

    if (command->kind == PATCH)
        return decode_frame(&space->zstd, (struct span){coded, command->coded},
                            (struct span){old, command->prefix}, bytes, command->size);
    error_record(ERROR_DAMAGE,
                 "is damaged: the %s at byte %" PRIu64 " of the original do not decode",
                 block.type->name, command->offset);
    return command_facts[command->kind].coding->decode(
        &space->numbers, (struct span){coded, command->coded}, &block);
}

/* zstd's older formats heed no limit on memory, so the magic is checked here. */
bool decode_frame(ZSTD_DCtx **zstd, struct span frame, struct span dictionary, uint8_t *bytes,
                  size_t size)
{
    if (!*zstd && !(*zstd = ZSTD_createDCtx()))
        return fail_memory();
    if (!span_starts_with(frame, "\x28\xb5\x2f\xfd", 4) ||
        ZSTD_findFrameCompressedSize(frame.bytes, frame.size) != frame.size)
        return fail_damaged("a zstd frame does not decode");
    size_t result = ZSTD_DCtx_refPrefix(*zstd, dictionary.bytes, dictionary.size);
    if (!ZSTD_isError(result))
        result = ZSTD_decompressDCtx(*zstd, bytes, size, frame.bytes, frame.size);
    if (result == size)
        return true;
    ZSTD_DCtx_reset(*zstd, ZSTD_reset_session_and_parameters);
    return ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation
               ? fail_memory()
               : fail_damaged("a zstd frame does not decode");
}
