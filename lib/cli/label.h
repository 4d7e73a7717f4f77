/* Users' text as a label, safe for a terminal and for XML. */
#ifndef CLI_LABEL_H
#define CLI_LABEL_H

enum label_style { LABEL_ASCII, LABEL_UNICODE, LABEL_XML };

/* The width in terminal columns, once the text is cut to at most `most`. A long text loses its
 * start, since the names of tensors and files differ at their ends. */
int label_width(const char *text, int most, enum label_style style);

/* Writes it so to standard output, with '?' for what cannot be shown, and returns that width. */
int label_write(const char *text, int most, enum label_style style);

#endif
