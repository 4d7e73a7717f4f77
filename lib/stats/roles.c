#include "stats/roles.h"

#include <ctype.h>
#include <strings.h>

#include "base/text.h"
#include "stats/dims.h"

#define SEPARATORS "./,"

/* The first of the words that stands whole in the name, between separators or its ends. */
static const char *find_word(const char *name, const char *const *words)
{
    for (const char *at = name; *at; at += strspn(at, SEPARATORS)) {
        size_t length = strcspn(at, SEPARATORS);

        for (const char *const *word = words; *word; word++)
            if (strlen(*word) == length && strncasecmp(at, *word, length) == 0)
                return *word;
        at += length;
    }
    return NULL;
}

static bool contains(const char *name, const char *text)
{
    for (size_t length = strlen(text); *name; name++)
        if (tolower((unsigned char)*name) == *text && strncasecmp(name, text, length) == 0)
            return true;
    return false;
}

const char *role_optimizer_state(const char *name)
{
    static const char *const certain[] = {"exp_avg",        "exp_avg_sq",
                                          "max_exp_avg_sq", "exp_avg_sq_row",
                                          "exp_avg_sq_col", "momentum_buffer",
                                          "exp_inf",        "square_avg",
                                          "acc_delta",      "grad_avg",
                                          "adam_m",         "adam_v",
                                          "mu_product",     NULL};
    /* A model may have these too, so they count only at the end of a name under "state". */
    static const char *const common[] = {"step", NULL}, *const state[] = {"state", NULL};
    const char *word = find_word(name, certain), *last = name + strlen(name);

    while (last > name && !strchr(SEPARATORS, last[-1]))
        last--;
    if (word || !(find_word(name, state) || contains(name, "optimizer")))
        return word;
    return find_word(last, common);
}

bool role_is_embedding(const char *name)
{
    static const char *const words[] = {
        "wte",         "wpe",          "emb",     "tok_emb", "token_emb",
        "pos_emb",     "word_emb",     "lm_head", "shared",  "vocab_projector",
        "predictions", "output_layer", NULL};
    /* Within a numbered layer, these are ordinary matrices. */
    static const char *const outside_layers[] = {"output",      "proj_out",          "head",
                                                 "output_proj", "output_projection", NULL};

    return contains(name, "embed") || contains(name, "embd") || find_word(name, words) ||
           (!strpbrk(name, "0123456789") && find_word(name, outside_layers));
}

bool role_is_never_quantized(const char *name)
{
    static const char *const words[] = {
        "token_types", "ffn_gate_inp", "attn_rel_b",     "ssm_conv1d",          "ssm_a",
        "ssm_d",       "ssm_norm",     "time_mix_first", "time_mix_lerp_fused", NULL};

    return find_word(name, words) || ends_with(name, "_norm.weight") ||
           ends_with(name, ".shortconv.conv.weight") || ends_with(name, "_exps.bias");
}

bool role_is_vector(const char *shape)
{
    struct dims parsed;
    size_t long_dimensions = 0;

    if (!dims_parse(shape, &parsed))
        return false;
    for (size_t i = 0; i < parsed.rank; i++)
        long_dimensions += parsed.sizes[i] > 1;
    return long_dimensions < 2;
}
