/* Names are matched in a normal form: in lower case, with a dot before and after each piece, and
 * "#" for a piece that is a number. So "Layers/12/mlp" becomes ".layers.#.mlp.". */
#include "stats/roles.h"

#include <ctype.h>

#include "base/text.h"
#include "stats/dims.h"

enum { NORMAL_SIZE = 8192 };

/* The lists for llama.cpp follow its quantizer and its converter. */
static const char *const gguf_f32_only[] = {
    /* What ggml adds, or multiplies by element */
    ".bias.", "_norm.weight.", ".posnet.#.norm", ".token_types.", ".time_mix_lerp_",
    ".sam.pos_embd.", ".v.position_embd.", ".a.position_embd.",
    /* The operands of its recurrent operators */
    ".ssm_conv1d", ".ssm_a.", ".ssm_d.", ".shortconv.conv.", ".time_mix_first.", NULL};

/* The kernels of its convolutions. */
static const char *const gguf_f32_or_f16[] = {".patch_embd",    ".sam.neck.", ".sam.net_",
                                              ".a.conv1d.",     ".a.conv2d.", ".convnext.#.dw.",
                                              ".posnet.#.conv", NULL};

/* Of a matrix product, so that any type will do, though they may have only one row. */
static const char *const gguf_one_row[] = {".cls.weight.", ".cls.output.weight.",
                                           ".ffn_gate_inp_shexp.weight.", NULL};

/* Small, or bearing little error. Each group has the names in GGUF, then those in transformers. */
static const char *const never_quantized[] = {
    /* The routers of a mixture of experts */
    ".ffn_gate_inp", ".ffn_gate_tid2eid.", "router.", ".mlp.gate.weight.", ".mlp.gate.wg.",
    "moe.gate.", ".feed_forward.gate.", ".ffn.gate.", ".mixer.gate.", ".layers.#.gate.",
    ".shared_expert_gate.",
    /* Positions and token types */
    ".position_embd", ".pos_embd", "attn_rel_b.", ".rel_pos", ".wpe.", ".position_embedding",
    ".positional_embedding", ".embed_positions.", ".pos_emb", ".token_type_embeddings.",
    ".relative_attention_bias.",
    /* Gemma 3n, and the indexers of sparse attention */
    "altup", "laurel", ".per_layer_model_proj", ".indexer.proj.", ".indexer.k_proj.",
    ".indexer.q_proj.", ".indexer.weights_proj.",
    /* State-space models */
    "conv1d.weight.", ".a_log.", ".#.conv.conv.",
    /* RWKV */
    ".time_mix_w0.", ".time_mix_w1.", ".time_mix_w2.", ".time_mix_a0.", ".time_mix_a1.",
    ".time_mix_a2.", ".time_mix_v0.", ".time_mix_v1.", ".time_mix_v2.", ".time_mix_g1.",
    ".time_mix_g2.", ".time_mix_decay_w", ".time_maa_", ".time_faaaa.", ".time_decay_w",
    ".attention.w0.", ".attention.w1.", ".attention.w2.", ".attention.a0.", ".attention.a1.",
    ".attention.a2.", ".attention.v0.", ".attention.v1.", ".attention.v2.", ".attention.g1.",
    ".attention.g2.",
    /* The inputs of images and sound */
    ".patch_merger", ".rvq.codebook", ".code_embd", ".conv_dw.", ".patch_embed", ".patch_conv.",
    ".patch_generator.", ".vision_model.conv1.", ".visual.downsample.", ".sam_model.neck.",
    ".sam_model.net_", ".audio_embedding.embedding.", NULL};

/* A longer name is cut short. */
static const char *normalize(const char *name, char normal[NORMAL_SIZE])
{
    size_t at = 0;

    for (size_t length; *name && at < NORMAL_SIZE - 3; name += length + (name[length] != '\0')) {
        length = MIN(strcspn(name, "./,"), NORMAL_SIZE - 3 - at);
        normal[at++] = '.';
        if (length && strspn(name, "0123456789") == length)
            normal[at++] = '#';
        else
            for (size_t i = 0; i < length; i++)
                normal[at++] = (char)tolower((unsigned char)name[i]);
    }
    memcpy(normal + at, ".", 2);
    return normal;
}

static bool has_any(const char *normal, const char *const *texts)
{
    for (; *texts; texts++)
        if (strstr(normal, *texts))
            return true;
    return false;
}

static bool ends_with_any(const char *normal, const char *const *texts)
{
    for (; *texts; texts++)
        if (ends_with(normal, *texts))
            return true;
    return false;
}

/* PyTorch keeps any optimizer's state under state.NUMBER, or in FSDP under a parameter's name. */
bool role_is_optimizer_state(const char *name)
{
    static const char *const certain[] = {/* Adam and its variants */
                                          ".exp_avg.", ".exp_avg_sq.", ".max_exp_avg_sq.",
                                          ".exp_avg_sq_row.", ".exp_avg_sq_col.", ".exp_inf.",
                                          ".adam_m.", ".adam_v.", ".mu_product.",
                                          /* SGD, RMSprop, Adadelta and bitsandbytes */
                                          ".momentum_buffer.", ".square_avg.", ".grad_avg.",
                                          ".acc_delta.", ".__bnb_optimizer_quant_state__.", NULL};
    /* A model may have these too, so they count only at the end of a name under "state". */
    static const char *const common[] = {
        ".step.",      ".sum.",     ".state1.",  ".state2.",  ".qmap1.",    ".qmap2.",
        ".absmax1.",   ".absmax2.", ".row_var.", ".col_var.", ".variance.", ".prev.",
        ".step_size.", ".ax.",      ".eta.",     ".mu.",      NULL};
    static const char *const weights[] = {".weight.", ".bias.",    "master",
                                          "fp32_",    ".running_", NULL};
    char normal[NORMAL_SIZE];
    const char *numbered = strstr(normalize(name, normal), ".state.#.");

    return has_any(normal, certain) ||
           (numbered && numbered[strlen(".state.#.")] && !has_any(numbered, weights)) ||
           ((strstr(normal, ".state.") || strstr(normal, "optimizer")) &&
            ends_with_any(normal, common));
}

static bool is_head(const char *normal)
{
    static const char *const anywhere[] = {
        "lm_head.",   ".embed_out.", ".vocab_projector.", ".predictions.", ".output_layer.",
        "_for_head.", NULL};
    /* Within a numbered layer, these are ordinary matrices. */
    static const char *const outside_layers[] = {
        ".output.", ".proj_out.", ".head.", ".output_proj.", ".output_projection.",
        ".ff_out.", NULL};

    return has_any(normal, anywhere) ||
           (!strpbrk(normal, "#0123456789") && has_any(normal, outside_layers));
}

static bool is_input_embedding(const char *normal)
{
    static const char *const words[] = {"embed",      "embd",      ".wte.",
                                        ".emb.",      ".tok_emb.", ".token_emb.",
                                        ".word_emb.", ".shared.",  NULL};

    return has_any(normal, words);
}

bool role_is_embedding(const char *name)
{
    char normal[NORMAL_SIZE];

    return is_input_embedding(normalize(name, normal)) || is_head(normal);
}

/* T5 and BART tie all their embeddings to "shared", and BERT its decoder's bias to its head's. */
int role_tie_rank(const char *name)
{
    char normal[NORMAL_SIZE];

    if (is_head(normalize(name, normal)))
        return strstr(normal, ".decoder.") ? -2 : -1;
    return strstr(normal, ".shared.") ? 2 : is_input_embedding(normal);
}

bool role_is_never_quantized(const char *name, bool in_gguf)
{
    static const char *const matrices[] = {"weight.", ".lora_a.", ".lora_b.", NULL};
    char normal[NORMAL_SIZE];

    normalize(name, normal);
    return (in_gguf && !ends_with_any(normal, matrices)) || has_any(normal, gguf_f32_only) ||
           has_any(normal, gguf_f32_or_f16) || has_any(normal, never_quantized);
}

const char *role_gguf_refuses(const char *name, const char *shape, const char *type)
{
    char normal[NORMAL_SIZE];

    if (strcmp(type, "f32") == 0 || has_any(normalize(name, normal), gguf_one_row))
        return NULL;
    if (role_is_vector(shape) || has_any(normal, gguf_f32_only))
        return "f32";
    return has_any(normal, gguf_f32_or_f16) && strcmp(type, "f16") != 0 ? "f32 or f16" : NULL;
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
