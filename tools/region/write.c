/* SPDX-License-Identifier: MIT */
/* The figures of each label, as a table or as JSON. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "internal.h"

enum {
    MEAN,
    MIN,
    P50,
    P90,
    P99,
    MAX,
    FIGURES
};

static const char *const figure_names[FIGURES] = {"mean", "min", "p50", "p90", "p99", "max"};

/* As text, since printf's decimal point follows the program's locale. */
struct figures {
    char text[FIGURES][32];
};

static uint64_t less(uint64_t count, uint64_t cost)
{
    return count > cost ? count - cost : 0;
}

static struct figures figures_of(const struct xcmiss_tally *tally, unsigned event, const char *none)
{
    const struct xcmiss_spread *spread = &tally->events[event];
    uint64_t calls = xcmiss_spread_calls(spread), cost = xcmiss_events.own_cost[event];
    struct figures figures;

    if (!calls) {
        for (unsigned i = 0; i < FIGURES; i++)
            snprintf(figures.text[i], sizeof(*figures.text), "%s", none);
        return figures;
    }

    uint64_t hundredths =
        ((unsigned __int128)less(spread->sum, cost * calls) * 100 + calls / 2) / calls;
    uint64_t counts[FIGURES] = {[MIN] = spread->min,
                                [P50] = xcmiss_spread_percentile(spread, 50),
                                [P90] = xcmiss_spread_percentile(spread, 90),
                                [P99] = xcmiss_spread_percentile(spread, 99),
                                [MAX] = spread->max};

    snprintf(figures.text[MEAN], sizeof(*figures.text), "%" PRIu64 ".%02u", hundredths / 100,
             (unsigned)(hundredths % 100));
    for (unsigned i = MIN; i < FIGURES; i++)
        snprintf(figures.text[i], sizeof(*figures.text), "%" PRIu64, less(counts[i], cost));
    return figures;
}

/* Quoted as JSON does it, which keeps control characters away from a terminal as well. */
static void write_quoted(FILE *out, const char *text)
{
    fputc('"', out);
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        bool high_control = at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0;

        at += high_control;
        if (high_control || *at < ' ' || *at == 0x7f)
            fprintf(out, "\\u%04x", *at);
        else
            fprintf(out, *at == '"' || *at == '\\' ? "\\%c" : "%c", *at);
    }
    fputc('"', out);
}

static void write_rows(FILE *out, unsigned label, const struct xcmiss_tally *tally)
{
    fputs(label > 1 ? "\n" : "", out);
    write_quoted(out, xcmiss_label_name(label));
    fprintf(out, ": %" PRIu64 " calls, %" PRIu64 " disturbed, %" PRIu64 " unmeasured\n  %-18s",
            xcmiss_spread_calls(tally->events), tally->disturbed, tally->unmeasured, "event");
    for (unsigned i = 0; i < FIGURES; i++)
        fprintf(out, " %*s", i == MEAN ? 13 : 10, figure_names[i]);
    for (unsigned event = 0; event < xcmiss_events.count; event++) {
        struct figures figures = figures_of(tally, event, "-");

        fprintf(out, "\n  %-18s", xcmiss_events.names[event]);
        for (unsigned i = 0; i < FIGURES; i++)
            fprintf(out, " %*s", i == MEAN ? 13 : 10, figures.text[i]);
    }
    fputc('\n', out);
}

static void write_object(FILE *out, unsigned label, const struct xcmiss_tally *tally)
{
    fputs(label > 1 ? ", {\"label\": " : "{\"label\": ", out);
    write_quoted(out, xcmiss_label_name(label));
    fprintf(out,
            ", \"calls\": %" PRIu64 ", \"disturbed\": %" PRIu64 ", \"unmeasured\": %" PRIu64
            ", \"events\": {",
            xcmiss_spread_calls(tally->events), tally->disturbed, tally->unmeasured);
    for (unsigned event = 0; event < xcmiss_events.count; event++) {
        struct figures figures = figures_of(tally, event, "null");

        fputs(event ? ", " : "", out);
        write_quoted(out, xcmiss_events.names[event]);
        fprintf(out, ": {\"own_cost\": %" PRIu64, xcmiss_events.own_cost[event]);
        for (unsigned i = 0; i < FIGURES; i++)
            fprintf(out, ", \"%s\": %s", figure_names[i], figures.text[i]);
        fputc('}', out);
    }
    fputs("}}", out);
}

/* A revocation shows in the reads themselves. Any other end of the access does not. */
static int check_counts(void)
{
    if (!xcmiss_events.count)
        return xcmiss_fail("nothing was measured: xcmiss_init must succeed first");

    if (xcmiss_access_state() != XCMISS_SPOILED)
        return 0;
    return xcmiss_fail("counting stopped or began anew while this program ran, so its figures may "
                       "be wrong: see 'xcmiss doctor' in dom0, and run it again");
}

static int write_labels(FILE *out, const char *before,
                        void (*write)(FILE *, unsigned, const struct xcmiss_tally *),
                        const char *after)
{
    if (check_counts() < 0)
        return -1;
    fputs(before, out);
    for (unsigned label = 1; xcmiss_label_name(label); label++) {
        struct xcmiss_tally *tally = xcmiss_sum_tallies(label);

        if (!tally)
            return -1;
        write(out, label, tally);
        free(tally);
    }
    fputs(after, out);
    return fflush(out) || ferror(out) ? xcmiss_fail("cannot write: %s", strerror(errno)) : 0;
}

int xcmiss_write_table(FILE *out)
{
    return write_labels(out, "", write_rows, "");
}

int xcmiss_write_json(FILE *out)
{
    return write_labels(out, "{\"schema\": 1, \"labels\": [", write_object, "]}\n");
}
