/* A turn's events, shown as they come: the reply on stdout, and all else on stderr. */
#ifndef TH_CLI_TRANSCRIPT_H
#define TH_CLI_TRANSCRIPT_H

#include "cli/cli.h"

/* Set the first field and leave the rest zero. */
typedef struct {
    th_cli *cli;
    FILE *unfinished; /* the stream whose last line has no end yet */
    const char *kind; /* of what is on that line */
} th_transcript;

void th_transcript_show(th_transcript *transcript, const char *type, const th_json *event);
void th_transcript_end_line(th_transcript *transcript);

#endif
