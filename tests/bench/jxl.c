/* A peer for the benchmark: lossless JPEG XL at effort 9 on one thread, for a libjxl that comes
 * without its commands. It takes 8-bit PGM and PPM. usage: jxl -e | -d | -V */
#include <jxl/decode.h>
#include <jxl/encode.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LARGEST = 256 << 20, EFFORT = 9 };

static uint8_t in[LARGEST], out[LARGEST];

static void check(int good, const char *what)
{
    if (!good) {
        fprintf(stderr, "jxl: %s\n", what);
        exit(1);
    }
}

static void encode(size_t size)
{
    JxlEncoder *encoder = JxlEncoderCreate(NULL);
    JxlEncoderFrameSettings *settings = JxlEncoderFrameSettingsCreate(encoder, NULL);
    JxlPixelFormat format = {in[1] == '5' ? 1 : 3, .data_type = JXL_TYPE_UINT8};
    JxlColorEncoding color;
    JxlBasicInfo info;
    char *at = (char *)in + 2;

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
              !JxlEncoderFrameSettingsSetOption(settings, JXL_ENC_FRAME_SETTING_EFFORT, EFFORT) &&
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

    check(argc == 2, "usage: jxl -e | -d | -V");
    if (strcmp(argv[1], "-V") == 0)
        printf("%u.%u.%u\n", version / 1000000, version / 1000 % 1000, version % 1000);
    else
        (strcmp(argv[1], "-e") == 0 ? encode : decode)(fread(in, 1, sizeof in - 1, stdin));
    return fclose(stdout) != 0;
}
