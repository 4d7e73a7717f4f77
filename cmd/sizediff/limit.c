#include "limit.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/text.h"
#include "cli/process.h"

bool limit_parse(struct limit *limit, const char *text)
{
    char digits[32];

    *limit = (struct limit){text, .relative = ends_with(text, "%")};
    snprintf(digits, sizeof digits, "%.*s", (int)strlen(text) - limit->relative, text);
    return (limit->relative
                ? !strchr(digits, ',') && number_parse(digits, false, &limit->percent) &&
                      limit->percent.value >= 0
                : number_parse_size(text, &limit->size)) ||
           fail("is neither a size nor a percentage");
}

void limit_notice_units(const struct limit *limit, const char *flag)
{
    size_t length = limit->text ? strlen(limit->text) : 0;
    char text[ERROR_SIZE];

    if (length < 2 || toupper((unsigned char)limit->text[length - 1]) != 'B' ||
        !strchr("KMGT", toupper((unsigned char)limit->text[length - 2])))
        return;
    snprintf(text, sizeof text,
             "%s %.200s is read in units of 1,024, as %" PRIu64 " bytes; write %ciB to say so",
             flag, limit->text, limit->size, toupper((unsigned char)limit->text[length - 2]));
    notice(NULL, text);
}

/* In units of the last decimal, so that exactly 0.07% is within 0.07%. */
static bool is_past(const struct limit *limit, uint64_t old, uint64_t growth)
{
    long double scale = powl(10, MIN(limit->percent.decimals, 9));

    return limit->relative ? 100 * scale * (long double)growth >
                                 roundl(limit->percent.value * scale) * (long double)old
                           : growth > limit->size;
}

bool limit_check(const struct limit *limit, const char *what, uint64_t old, uint64_t new)
{
    if (!limit->text || new <= old || !is_past(limit, old, new - old))
        return true;
    if (limit->relative && old)
        return fail("%.800s grew by %.2f%% (%" PRIu64 " bytes), over the limit of %s", what,
                    100 * (double)(new - old) / (double)old, new - old, limit->text);
    return fail("%.800s grew by %" PRIu64 " bytes, over the limit of %s", what, new - old,
                limit->text);
}
