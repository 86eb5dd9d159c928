/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "analysis/samples.h"

enum {
    MERGED_SAMPLES = 1024,
    MAX_SAMPLES = 4 * MERGED_SAMPLES,
    MAX_RATES = 1 << 20,
    /* A sample with less than this part of the mean CPU time would be an outlier. */
    SMALL_SAMPLE = 4
};

void activity_add(struct activity *sum, const struct activity *part, double factor)
{
    sum->misses += part->misses * factor;
    sum->references += part->references * factor;
    sum->instructions += part->instructions * factor;
}

static void victim_add(struct victim_sample *sum, const struct victim_sample *part)
{
    activity_add(&sum->activity, &part->activity, 1);
    sum->cpu_ns += part->cpu_ns;
    sum->wakeups += part->wakeups;
    sum->moves += part->moves;
}

struct samples *samples_new(void)
{
    struct samples samples = {
        .victim = g_array_new(FALSE, FALSE, sizeof(struct victim_sample)),
        .neighbours = g_array_new(FALSE, FALSE, sizeof(struct neighbour)),
        .rates = g_array_new(FALSE, FALSE, sizeof(struct neighbour_rate)),
        .neighbour_of_domain = g_hash_table_new(NULL, NULL),
        .rate_limit = MAX_RATES,
    };

    return g_memdup2(&samples, sizeof(samples));
}

void samples_free(struct samples *samples)
{
    g_array_unref(samples->victim);
    g_array_unref(samples->neighbours);
    g_array_unref(samples->rates);
    g_hash_table_unref(samples->neighbour_of_domain);
    g_free(samples);
}

static struct neighbour *neighbour_at(const struct samples *samples, unsigned index)
{
    return &g_array_index(samples->neighbours, struct neighbour, index);
}

static unsigned find_neighbour(struct samples *samples, const struct domain *domain)
{
    void *index;

    if (g_hash_table_lookup_extended(samples->neighbour_of_domain, domain, NULL, &index))
        return GPOINTER_TO_UINT(index);
    g_hash_table_insert(samples->neighbour_of_domain, (void *)domain,
                        GUINT_TO_POINTER(samples->neighbours->len));
    g_array_append_vals(samples->neighbours, &(struct neighbour){.total.domain = domain}, 1);
    return samples->neighbours->len - 1;
}

/* Returns the new number of each sample. What is left over at the end joins the last. */
static unsigned *merge_victim(GArray *victim, double least_ns)
{
    struct victim_sample *all = &g_array_index(victim, struct victim_sample, 0);
    unsigned *numbers = g_new(unsigned, victim->len), count = 0;
    double left_ns = 0;

    for (guint i = 0; i < victim->len; i++)
        left_ns += all[i].cpu_ns;
    for (guint i = 0; i < victim->len; i++) {
        struct victim_sample sample = all[i];

        if (count && (all[count - 1].cpu_ns < least_ns || left_ns < least_ns))
            victim_add(&all[count - 1], &sample);
        else
            all[count++] = sample;
        left_ns -= sample.cpu_ns;
        numbers[i] = count - 1;
    }
    g_array_set_size(victim, count);
    return numbers;
}

static void merge(struct samples *samples, unsigned most)
{
    unsigned *numbers = merge_victim(samples->victim, samples->total.cpu_ns / most);
    struct neighbour_rate *rates = (struct neighbour_rate *)samples->rates->data;
    unsigned count = 0;

    for (guint i = 0; i < samples->rates->len; i++) {
        struct neighbour_rate rate = rates[i];
        struct neighbour *neighbour = neighbour_at(samples, rate.neighbour);
        struct neighbour_rate *last = &rates[MIN(neighbour->last_rate, count)];

        rate.sample = numbers[rate.sample];
        if (last < rates + count && last->neighbour == rate.neighbour &&
            last->sample == rate.sample) {
            activity_add(&last->weighted, &rate.weighted, 1);
        } else {
            neighbour->last_rate = count;
            rates[count++] = rate;
        }
    }
    g_free(numbers);
    g_array_set_size(samples->rates, count);
    samples->rate_limit = MAX(MAX_RATES, 2 * count);
}

void samples_add(struct samples *samples, uint64_t length_ns, const struct victim_sample *victim,
                 const struct exposure *exposures, size_t count)
{
    if (!length_ns || victim->cpu_ns <= 0 || victim->activity.instructions < 1)
        return;
    for (const struct exposure *exposure = exposures; exposure < exposures + count; exposure++) {
        struct neighbour_rate rate = {.sample = samples->victim->len,
                                      .neighbour = find_neighbour(samples, exposure->domain)};
        struct neighbour *neighbour = neighbour_at(samples, rate.neighbour);

        activity_add(&neighbour->total.activity, &exposure->activity, 1);
        neighbour->total.misses_on_core += exposure->misses_on_core;
        neighbour->total.misses_meanwhile += exposure->misses_meanwhile;
        victim_add(&neighbour->with, victim);
        neighbour->samples++;
        activity_add(&rate.weighted, &exposure->activity, victim->cpu_ns / length_ns);
        g_array_append_val(samples->rates, rate);
    }
    victim_add(&samples->total, victim);
    samples->added++;
    g_array_append_vals(samples->victim, victim, 1);
    if (samples->victim->len >= MAX_SAMPLES || samples->rates->len >= samples->rate_limit)
        merge(samples, CLAMP(samples->victim->len / 2, 1, MERGED_SAMPLES));
}

void samples_even_out(struct samples *samples)
{
    if (samples->added)
        merge(samples, MIN(SMALL_SAMPLE * samples->victim->len, MERGED_SAMPLES));
}
