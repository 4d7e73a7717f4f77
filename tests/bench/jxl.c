/* A peer for the benchmark: lossless JPEG XL on one thread, for a libjxl that comes without its
 * commands. It takes 8-bit PGM and PPM, and those of cjxl's flags that are listed below.
 * usage: jxl [FLAG NUMBER]... | -d | -V */
#include <jxl/decode.h>
#include <jxl/encode.h>
#include <jxl/version.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LARGEST = 256 << 20 };

static uint8_t in[LARGEST], out[LARGEST];

static void check(int good, const char *what)
{
    if (!good) {
        fprintf(stderr, "jxl: %s\n", what);
        exit(1);
    }
}

static void set_flag(JxlEncoderFrameSettings *settings, const char *name, const char *number)
{
    static const struct {
        const char *name;
        JxlEncoderFrameSettingId id;
    } flags[] = {
        {"-e", JXL_ENC_FRAME_SETTING_EFFORT},
        {"-g", JXL_ENC_FRAME_SETTING_MODULAR_GROUP_SIZE},
        {"-E", JXL_ENC_FRAME_SETTING_MODULAR_NB_PREV_CHANNELS},
        {"-P", JXL_ENC_FRAME_SETTING_MODULAR_PREDICTOR},
        {"-I", JXL_ENC_FRAME_SETTING_MODULAR_MA_TREE_LEARNING_PERCENT},
        {"--patches", JXL_ENC_FRAME_SETTING_PATCHES},
#if JPEGXL_MINOR_VERSION >= 10 || JPEGXL_MAJOR_VERSION
        {"--buffering", JXL_ENC_FRAME_SETTING_BUFFERING},
#endif
    };
    size_t i = 0;

    /* Older versions always buffer the whole image. */
    if (JxlEncoderVersion() < 10000 && strcmp(name, "--buffering") == 0)
        return;
    while (strcmp(flags[i].name, name) != 0)
        check(++i < sizeof flags / sizeof *flags, "usage: jxl [FLAG NUMBER]... | -d | -V");
    check(number != NULL, "a flag lacks its number");
    long value = strtol(number, NULL, 10);
    check(flags[i].id == JXL_ENC_FRAME_SETTING_MODULAR_MA_TREE_LEARNING_PERCENT
              ? !JxlEncoderFrameSettingsSetFloatOption(settings, flags[i].id, (float)value)
              : !JxlEncoderFrameSettingsSetOption(settings, flags[i].id, value),
          "a setting was refused");
}

static void encode(size_t size, char **flags)
{
    JxlEncoder *encoder = JxlEncoderCreate(NULL);
    JxlEncoderFrameSettings *settings = JxlEncoderFrameSettingsCreate(encoder, NULL);
    JxlPixelFormat format = {in[1] == '5' ? 1 : 3, .data_type = JXL_TYPE_UINT8};
    JxlColorEncoding color;
    JxlBasicInfo info;
    char *at = (char *)in + 2;

    for (; *flags; flags += 2)
        set_flag(settings, flags[0], flags[1]);
    JxlEncoderInitBasicInfo(&info);
    info.xsize = (uint32_t)strtoul(at, &at, 10);
    info.ysize = (uint32_t)strtoul(at, &at, 10);
    info.num_color_channels = format.num_channels;
    info.uses_original_profile = JXL_TRUE;
    check(in[0] == 'P' && (in[1] == '5' || in[1] == '6') && strtoul(at, &at, 10) == 255,
          "not an 8-bit PGM or PPM");
    JxlColorEncodingSetToSRGB(&color, format.num_channels == 1);
    check(!JxlEncoderSetBasicInfo(encoder, &info) && !JxlEncoderSetColorEncoding(encoder, &color) &&
              !JxlEncoderSetFrameLossless(settings, JXL_TRUE) &&
              !JxlEncoderAddImageFrame(settings, &format, at + 1,
                                       size - (size_t)(at + 1 - (char *)in)),
          "the image was refused");
    JxlEncoderCloseInput(encoder);
    uint8_t *next = out;
    size_t room = sizeof out;
    check(!JxlEncoderProcessOutput(encoder, &next, &room), "encoding failed");
    fwrite(out, 1, sizeof out - room, stdout);
}

static void decode(size_t size)
{
    JxlDecoder *decoder = JxlDecoderCreate(NULL);
    JxlBasicInfo info;

    JxlDecoderSubscribeEvents(decoder, JXL_DEC_FULL_IMAGE);
    JxlDecoderSetInput(decoder, in, size);
    check(JxlDecoderProcessInput(decoder) == JXL_DEC_NEED_IMAGE_OUT_BUFFER &&
              !JxlDecoderGetBasicInfo(decoder, &info),
          "not a JPEG XL image");
    JxlPixelFormat format = {info.num_color_channels, .data_type = JXL_TYPE_UINT8};
    check(!JxlDecoderSetImageOutBuffer(decoder, &format, out, sizeof out) &&
              JxlDecoderProcessInput(decoder) == JXL_DEC_FULL_IMAGE,
          "decoding failed");
    printf("P%d\n%u %u\n255\n", format.num_channels == 1 ? 5 : 6, info.xsize, info.ysize);
    fwrite(out, format.num_channels, (size_t)info.xsize * info.ysize, stdout);
}

int main(int argc, char **argv)
{
    unsigned version = JxlEncoderVersion();

    if (argc == 2 && strcmp(argv[1], "-V") == 0)
        printf("%u.%u.%u\n", version / 1000000, version / 1000 % 1000, version % 1000);
    else if (argc == 2 && strcmp(argv[1], "-d") == 0)
        decode(fread(in, 1, sizeof in - 1, stdin));
    else
        encode(fread(in, 1, sizeof in - 1, stdin), argv + 1);
    return fclose(stdout) != 0;
}
