#include "limit.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <strings.h>

#include "base/text.h"

/* 1.5MB is read as 1.5e6, which is exact. */
bool limit_parse_size(const char *text, uint64_t *size)
{
    static const char *const units[] = {"kB", "MB", "GB", "TB"};
    size_t length = strlen(text), digits = strspn(text, "0123456789.,");
    char scaled[64];

    for (size_t i = 0; length > 2 && i < LENGTH(units); i++) {
        if (strcasecmp(text + length - 2, units[i]) != 0)
            continue;
        if (digits > sizeof scaled / 2 || digits + strspn(text + digits, " ") != length - 2)
            return fail("is not a size such as 100kB or 1.5MB");
        snprintf(scaled, sizeof scaled, "%.*se%zu", (int)digits, text, 3 * (i + 1));
        return number_parse_size(scaled, size);
    }
    return number_parse_size(text, size);
}

bool limit_parse(struct limit *limit, const char *text)
{
    char digits[32];

    *limit = (struct limit){text, .relative = ends_with(text, "%")};
    snprintf(digits, sizeof digits, "%.*s", (int)strlen(text) - limit->relative, text);
    return (limit->relative
                ? !strchr(digits, ',') && number_parse(digits, false, &limit->percent) &&
                      limit->percent.value >= 0
                : limit_parse_size(text, &limit->size)) ||
           fail("is neither a size nor a percentage");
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
