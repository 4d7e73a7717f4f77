/* The head of an HTTP answer, with what follows a blank line as its body. */
#include "partls/response.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static const struct identity known = {.size = 1000, .etag = "\"a\"", .modified = "today"};
    struct span rest = {bytes, size};
    struct response response = {0};

    for (const uint8_t *end;
         rest.size && *rest.bytes != '\r' && (end = memchr(rest.bytes, '\n', rest.size));) {
        response_add_line(&response, (const char *)rest.bytes, (size_t)(end + 1 - rest.bytes));
        span_skip(&rest, (size_t)(end + 1 - rest.bytes));
    }
    if (response_check(&response, size % 2 ? &known : NULL, 10, 100, rest))
        CHECK(response.first == 10 && response.last >= 10 &&
              response.last < MIN(100, response.identity.size));
    return 0;
}
