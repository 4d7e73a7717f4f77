#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/options.h"
#include "cli/process.h"
#include "cli/row.h"
#include "io/file.h"
#include "io/message.h"
#include "io/progress.h"
#include "io/reader.h"
#include "partls.h"
#include "parts/tensors.h"

static int client; /* the socket that was standard output */
static struct strings headers;

static const struct strings *headers_of_client(void)
{
    return &headers;
}

/* The tool may be killed while we unpack for it. */
static void *end_with_client(void *unused)
{
    struct pollfd watched = {.fd = client};

    while (poll(&watched, 1, -1) <= 0)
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
        return message_reply(client, fail("%s", strerror(errno)), (struct message){.fd = -1});
    pipe_widen(ends[1]);
    struct sink sink = {write_fully, &ends[1]};
    bool good = message_reply(client, true, (struct message){.fd = ends[0]}) &&
                (request->kind == MESSAGE_TENSORS ? tensor_views_write(source, member, sink)
                                                  : reader_drain(&reader, sink));
    close(ends[1]);
    return message_reply(client, good, (struct message){.fd = -1});
}

/* Standard output is a pipe to the client meanwhile. */
static bool send_leaves(struct resolver *resolver, const char *address)
{
    int ends[2];

    if (pipe(ends) != 0)
        return message_reply(client, fail("%s", strerror(errno)), (struct message){.fd = -1});
    dup2(ends[1], STDOUT_FILENO);
    close(ends[1]);
    bool good = message_reply(client, true, (struct message){.fd = ends[0]}) &&
                rows_start(ROWS_NAMED, NULL) &&
                list_leaves(resolver, address, (struct recursive_settings){.levels = -1});
    fflush(stdout);
    dup2(client, STDOUT_FILENO);
    return message_reply(client, (good && output_check()) || fail("its parts cannot be listed"),
                         (struct message){.fd = -1});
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
                    : message_reply(client, source, found);
    source_close(source);
    return sent;
}

_Noreturn void serve(struct resolver *resolver)
{
    struct message request;
    struct stat status;
    pthread_t watcher;

    if (fstat(STDOUT_FILENO, &status) != 0 || !S_ISSOCK(status.st_mode))
        usage_error("--serve is for the other tools to start");
    client = dup(STDOUT_FILENO);
    rows_declare(PART_COLUMNS " " LEAF_COLUMNS);
    signal(SIGPIPE, SIG_IGN);
    resolver->http.headers = headers_of_client;
    if (pthread_create(&watcher, NULL, end_with_client, NULL) == 0)
        pthread_detach(watcher);
    for (bool good = true; good && message_receive(client, &request);) {
        good = request.kind == MESSAGE_HEADER   ? strings_add(&headers, request.text)
               : request.kind == MESSAGE_LEAVES ? send_leaves(resolver, request.text)
                                                : answer(resolver, &request);
        if (request.kind != MESSAGE_HEADER)
            free(request.text);
    }
    progress_stop();
    _exit(STATUS_DONE);
}
