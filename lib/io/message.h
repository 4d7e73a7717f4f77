/* Messages between two of our own processes, such as a tool and the `partls --serve` that opens its
 * addresses. Both ends are of one build, and on one machine. */
#ifndef IO_MESSAGE_H
#define IO_MESSAGE_H

#include "base/buffer.h"

enum message_kind {
    /* Requests, whose text is an address or a line for headers_add. */
    MESSAGE_HEADER, /* gets no reply */
    MESSAGE_OPEN,   /* gets `size`, and if a file holds the bytes, its descriptor and their `offset`
                     */
    MESSAGE_STREAM, /* of an extent; gets the descriptor of a pipe, and at the end a second reply */
    MESSAGE_TENSORS, /* gets replies as a stream does; see parts/tensors.h for what it holds */
    MESSAGE_LEAVES,  /* the same, with the table of partls -R */
    /* Replies. */
    MESSAGE_DONE,
    MESSAGE_FAILED, /* its `text` is the cause, and its `size` the kind of error */
};

struct message {
    uint64_t kind, offset, size;
    int fd;     /* or -1 */
    char *text; /* or NULL; the receiver frees it */
};

/* A pair of sockets that other programs do not inherit. */
bool message_connect(int ends[2]);

bool message_send(int socket, struct message message);

/* Fails if the other end has gone. */
bool message_receive(int socket, struct message *message);

/* A reply is the message, or else the latest error. Sending one closes its descriptor. */
bool message_reply(int socket, bool good, struct message message);
bool message_receive_reply(int socket, struct message *reply);

#endif
