/* The section on entropy. */
#include "bytecost/entropy.h"
#include "bytecost/levers/levers.h"
#include "sections.h"

static void say_deflate(const struct entropy *entropy)
{
    const char *ratio = percent_cell((double)entropy->deflated, (double)entropy->bytes);

    if (entropy->sampled)
        renderer->sentence(
            keep_text("deflate: %s -> about %s, %s%% +/- %.2f (estimated from a sample)",
                      size_text(entropy->bytes), size_text(entropy->deflated), ratio,
                      entropy->deflated_error_pct));
    else
        renderer->sentence(keep_text("deflate: %s -> %s bytes, %s%%", count_cell(entropy->bytes),
                                     count_cell(entropy->deflated), ratio));
}

static bool has_dedupe(const struct operand *operand)
{
    for (size_t i = 0; i < operand->levers->count; i++)
        if (strcmp(operand->levers->items[i].kind, "dedupe") == 0)
            return true;
    return false;
}

static void say_spread(const struct operand *operand)
{
    const struct entropy *entropy = operand->entropy;
    const struct rows *spread = entropy->spread;
    const char *low =
        keep_text("low-entropy (<%s): %s of %zu windows of %s", entropy->settings->low,
                  cell_name(spread, 0, "low"), entropy->full->count, entropy->settings->window);

    renderer->sentence(cell_size(spread, 0, "low")
                           ? keep_text("%s, spread from %s to %s", low,
                                       size_text(cell_size(spread, 0, "low_from")),
                                       size_text(cell_size(spread, 0, "low_to")))
                           : low);
    /* dupcost has seen every byte, and these are a few pairs, so they are given only if they agree.
     */
    if (entropy->pairs_among && (entropy->shared > 0) == has_dedupe(operand))
        renderer->sentence(keep_text(
            "duplicate test: %s of %s distant pairs of %s share content; the best saves %.2f%%",
            count_cell(entropy->shared), count_cell(entropy->pairs), entropy->pairs_among,
            entropy->best_pair_pct));
    render_plot(entropy->full, "-g class");
}

void say_entropy(const struct operand *operand)
{
    const struct entropy *entropy = operand->entropy;
    const struct rows *spread = entropy->spread;
    double mean = cell_number(spread, 0, "mean");
    bool is_whole = strcmp(entropy->source, operand->name) == 0;

    renderer->heading(is_whole ? "Entropy" : keep_text("Entropy of %s", entropy->source));
    say_deflate(entropy);
    renderer->sentence(keep_text("entropy: p10=%.2f p50=%.2f p90=%.2f mean=%.2f bits/byte",
                                 cell_number(spread, 0, "p10"), cell_number(spread, 0, "p50"),
                                 cell_number(spread, 0, "p90"), mean));
    if (entropy->full->count > 1 && mean > 0)
        say_spread(operand);
    if (entropy->lanes->count && mean > 0) {
        say_gap();
        render_table(entropy->lanes, "kind,window,offset=at,class=holds,entropy,zero_pct=zeros,"
                                     "hi_entropy=hi_byte,lo_entropy=lo_byte");
    }
    if (entropy->classes->count) {
        say_gap();
        render_table(entropy->classes,
                     entropy->sampled
                         ? "class,bytes,share_pct=share,packed=estimated,ratio_pct=ratio"
                         : "class,bytes,share_pct=share,packed=deflated,ratio_pct=ratio");
    }
}
