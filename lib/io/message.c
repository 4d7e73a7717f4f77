#include "io/message.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/error.h"

enum { KIND, OFFSET, SIZE, TEXT_SIZE, FIELDS, TEXT_LIMIT = 2 << 20 };

union control {
    struct cmsghdr header;
    char bytes[64]; /* room for one descriptor */
};

/* The descriptor goes with the first byte. */
static bool transfer(int socket, bool sending, void *bytes, size_t size, int *fd)
{
    for (ssize_t done; size; bytes = (char *)bytes + done, size -= (size_t)done) {
        union control control = {0};
        struct iovec vector = {bytes, size};
        struct msghdr parts = {.msg_iov = &vector, .msg_iovlen = 1};

        if (!sending || *fd >= 0) {
            parts.msg_control = &control;
            parts.msg_controllen = CMSG_SPACE(sizeof *fd);
        }
        if (sending && *fd >= 0) {
            control.header = (struct cmsghdr){.cmsg_len = CMSG_LEN(sizeof *fd),
                                              .cmsg_level = SOL_SOCKET,
                                              .cmsg_type = SCM_RIGHTS};
            memcpy(CMSG_DATA(&control.header), fd, sizeof *fd);
        }
        do
            done = sending ? sendmsg(socket, &parts, MSG_NOSIGNAL) : recvmsg(socket, &parts, 0);
        while (done < 0 && errno == EINTR);
        if (done <= 0)
            return fail("a helper process has ended unexpectedly");
        if (sending) {
            *fd = -1;
        } else if (parts.msg_controllen >= CMSG_LEN(sizeof *fd) &&
                   control.header.cmsg_type == SCM_RIGHTS) {
            memcpy(fd, CMSG_DATA(&control.header), sizeof *fd);
            fcntl(*fd, F_SETFD, FD_CLOEXEC);
        }
    }
    return true;
}

bool message_connect(int ends[2])
{
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0)
        return fail("cannot talk to another process: %s", strerror(errno));
    fcntl(ends[0], F_SETFD, FD_CLOEXEC);
    fcntl(ends[1], F_SETFD, FD_CLOEXEC);
    return true;
}

bool message_send(int socket, struct message message)
{
    uint64_t fields[FIELDS] = {message.kind, message.offset, message.size,
                               message.text ? strlen(message.text) : 0};

    return transfer(socket, true, fields, sizeof fields, &message.fd) &&
           transfer(socket, true, message.text, (size_t)fields[TEXT_SIZE], &message.fd);
}

bool message_receive(int socket, struct message *message)
{
    uint64_t fields[FIELDS];

    *message = (struct message){.fd = -1};
    if (transfer(socket, false, fields, sizeof fields, &message->fd) &&
        (fields[TEXT_SIZE] <= TEXT_LIMIT || fail("an address is too long")) &&
        (message->text = allocate((size_t)fields[TEXT_SIZE] + 1, 1)) &&
        transfer(socket, false, message->text, (size_t)fields[TEXT_SIZE], &message->fd)) {
        message->kind = fields[KIND];
        message->offset = fields[OFFSET];
        message->size = fields[SIZE];
        return true;
    }
    if (message->fd >= 0)
        close(message->fd);
    free(message->text);
    return false;
}

bool message_reply(int socket, bool good, struct message message)
{
    message.kind = good ? MESSAGE_DONE : MESSAGE_FAILED;
    message.size = good ? message.size : error_latest()->kind;
    message.text = good ? NULL : (char *)error_cause();
    bool sent = message_send(socket, message);

    if (message.fd >= 0)
        close(message.fd);
    return sent;
}

bool message_receive_reply(int socket, struct message *reply)
{
    if (!message_receive(socket, reply))
        return false;
    if (reply->kind == MESSAGE_FAILED)
        error_record((enum error_kind)reply->size, "%s", reply->text);
    free(reply->text);
    return reply->kind == MESSAGE_DONE;
}
