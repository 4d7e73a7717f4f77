#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/options.h"
#include "cli/process.h"
#include "io/file.h"
#include "io/message.h"
#include "io/progress.h"
#include "io/reader.h"
#include "partls.h"
#include "parts/tensors.h"

enum { CLIENT = STDOUT_FILENO };

static struct strings headers;

static const struct strings *headers_of_client(void)
{
    return &headers;
}

/* The tool may be killed while we unpack for it. */
static void *end_with_client(void *unused)
{
    struct pollfd client = {.fd = CLIENT};

    while (poll(&client, 1, -1) <= 0)
        continue;
    progress_stop();
    _exit(STATUS_DONE);
    return unused;
}

/* From here on, the tool shows the progress. */
static bool send_stream(struct source *source, const struct part *member,
                        const struct message *request)
{
    struct reader reader = {source, request->offset, .end = request->offset + request->size,
                            .exact = true};
    int ends[2];

    progress_stop();
    if (pipe(ends) != 0)
        return message_reply(CLIENT, fail("%s", strerror(errno)), (struct message){.fd = -1});
    pipe_widen(ends[1]);
    struct sink sink = {write_fully, &ends[1]};
    bool good = message_reply(CLIENT, true, (struct message){.fd = ends[0]}) &&
                (request->kind == MESSAGE_TENSORS ? tensor_views_write(source, member, sink)
                                                  : reader_drain(&reader, sink));
    close(ends[1]);
    return message_reply(CLIENT, good, (struct message){.fd = -1});
}

static bool answer(struct resolver *resolver, const struct message *request)
{
    int depth;
    const struct part *member = NULL;
    struct source *source = request->kind == MESSAGE_TENSORS
                                ? resolver_open_or_describe(resolver, request->text, &member)
                                : resolver_open(resolver, request->text, &depth);
    struct message found = {.fd = -1, .size = source ? source->size : 0};

    if (source && request->kind == MESSAGE_OPEN && source->ops->descriptor)
        found.fd = source->ops->descriptor(source, &found.offset);
    bool sent = (source || member) && request->kind != MESSAGE_OPEN
                    ? send_stream(source, member, request)
                    : message_reply(CLIENT, source, found);
    source_close(source);
    return sent;
}

_Noreturn void serve(struct resolver *resolver)
{
    struct message request;
    struct stat status;
    pthread_t watcher;

    if (fstat(CLIENT, &status) != 0 || !S_ISSOCK(status.st_mode))
        usage_error("--serve is for the other tools to start");
    signal(SIGPIPE, SIG_IGN);
    resolver->http.headers = headers_of_client;
    if (pthread_create(&watcher, NULL, end_with_client, NULL) == 0)
        pthread_detach(watcher);
    for (bool good = true; good && message_receive(CLIENT, &request);) {
        good = request.kind == MESSAGE_HEADER ? strings_add(&headers, request.text)
                                              : answer(resolver, &request);
        if (request.kind != MESSAGE_HEADER)
            free(request.text);
    }
    progress_stop();
    _exit(STATUS_DONE);
}
