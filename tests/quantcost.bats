#!/usr/bin/env bats
load support/common

# packed FORMAT VALUE...
packed() {
    python3 -c 'import struct, sys
values = eval("[" + ",".join(sys.argv[2:]) + "]", {"inf": float("inf"), "nan": float("nan")})
sys.stdout.buffer.write(struct.pack(f"<{len(values)}{sys.argv[1]}", *values))' "$@"
}

@test "every format's errors are those of an independent rounding, with short rows and long" {
    for spec in 'f32 96 72000' 'bf16 24000 72000' 'f16 3 960'; do
        read -r dtype row count <<<"$spec"
        oracle floats "$dtype" "$count" >values
        python3 -S "$ROOT/tests/support/quantize.py" "$dtype" "$row" values >expected
        quantcost -t "$dtype" --row "$row" -f f16,bf16,f8_e4m3,i8,i8-row,q8_0,q4_0 values | pick format,rms_pct,max_error | diff - expected
    done
}

@test "the default is keep and the narrower formats, with their sizes" {
    oracle floats f32 640 >values
    quantcost -t f32 values | has_header 'name offset bytes dtype format packed ratio_pct rms_pct max_error exact'
    tsv 'offset bytes dtype shape' '0 2560 f32 10x2x32' | quantcost -r - values | gives format,packed 'keep 2560' 'f16 1280' 'bf16 1280' \
        'f8_e4m3 644' 'i8 644' 'i8-row 680' 'q8_0 680' 'q4_0 360'
    tsv 'offset bytes dtype shape' '0 20 f16 10' '0 9 q4_k NA' '0 9 NA NA' | quantcost -r - values | gives dtype,format,packed \
        'f16 keep 20' 'f16 f8_e4m3 14' 'f16 i8 14' 'f16 i8-row NA' 'f16 q8_0 NA' 'f16 q4_0 NA' 'q4_k keep 9' 'NA keep 9'
    fails 2 'needs -t' quantcost values
    fails 2 "'q3' is not one of" quantcost -t f32 -f q3 values
}

@test "blocks never span rows, and nothing that depends on the order applies to a view" {
    oracle floats f32 640 >values
    tsv 'offset bytes dtype shape strides' '0 2560 f32 20x32 NA' '0 2560 f32 32x20 NA' '0 2560 f32 10x8x8 NA' '0 2560 f32 20x32 1x20' |
        quantcost -r - -f i8,i8-row,q4_0 values | gives packed 644 720 360 644 768 NA 644 680 NA 644 NA NA
    tsv 'offset bytes dtype shape' '0 2560 f32 32x20' | quantcost -w 1280 -r - -f q8_0 values | gives packed NA NA
    tsv 'offset bytes dtype shape' '0 2560 f32 20x32' | quantcost -w 1280 -r - -f q8_0 values | gives packed 340 340
}

@test "a view's holes are not priced" {
    head -c 88 /dev/zero >values
    tsv 'offset bytes dtype shape strides' '0 88 f32 3x2 10x1' | quantcost -r - -f keep,f16 values | gives packed 88 12
}

@test "--norm is that of the finite values, for a tensor that is only kept too" {
    packed f 3 -4 inf nan 12 >values
    tsv 'offset bytes dtype shape' '0 20 f32 5' '0 20 i32 5' '0 0 f32 0' | quantcost --weights --norm -r - values | gives norm 13 NA 0
    packed d 3e200 4e200 | quantcost -t f64 -f keep,f16 --norm | gives norm 5e+200 5e+200
}

# allowed FORMATS 'PART SHAPE [ALIASES]'...: the formats that --weights gives to each.
allowed() {
    local formats=$1 part shape aliases
    shift
    head -c 256 /dev/zero >zeros
    for row; do
        read -r part shape aliases <<<"$row"
        tsv 'part offset bytes dtype shape aliases' "$part 0 256 f32 $shape ${aliases:-NA}" |
            quantcost --weights -f "$formats" -r - zeros | pick format | paste -sd ' ' -
    done | uniq
}

@test "--weights keeps vectors and optimizer state, and gives embeddings at least 8 bits" {
    all=keep,f16,q8_0,q4_0
    same "$(allowed $all 'norm 64' 'cls 1x1x64' '(unused) 2x32' 'state.0.exp_avg 2x32' 'optimizer.state.exp_avg_sq.fc.weight 2x32' \
        'opt/momentum_buffer 2x32' 'state.3.step 2x32' 'token_types.weight 2x32')" keep
    same "$(allowed $all 'token_embd.weight 2x32' 'output.weight 2x32' 'model.embed_tokens.weight 2x32' 'lm_head.weight 2x32' \
        'transformer.wte.weight 2x32' 'shared.weight 2x32' 'w 2x32 v,lm_head.weight')" 'keep f16 q8_0'
    same "$(allowed $all 'blk.0.attn_output.weight 2x32' 'layer.0.output.dense.weight 2x32' 'optimizer.fp32_flat_groups.0 2x32' \
        'ssm.step 2x32' 'exp_avg_pool.weight 2x32')" 'keep f16 q8_0 q4_0'
    same "$(allowed q4_0 'norm 64' 'output.weight 2x32' 'odd 32x2' 'even 2x32')" $'keep\nkeep q4_0\nq4_0'
    fails 2 'needs -r' quantcost -t f32 --weights zeros
}

@test "--weights keeps what llama.cpp does not quantize, under its names and those of transformers" {
    kept=(blk.0.{ffn_gate_inp,ssm_conv1d_q,time_mix_w1,laurel_l,altup_router,shortconv.conv}.weight {,v.}position_embd.weight
        v.patch_embd.weight enc.blk.0.attn_rel_b.weight blk.0.ffn_up_exps.bias transformer.wpe.weight
        model.layers.10.{mlp.gate,block_sparse_moe.gate,mlp.router,mlp.shared_expert_gate,self_attn.q_conv1d,conv.conv}.weight
        embeddings.{position,token_type}_embeddings.weight backbone.layers.0.mixer.A_log)
    same "$(allowed keep,bf16,q4_0 "${kept[@]/%/ 2x32}")" keep
    narrowed=(blk.0.{ffn_gate,ffn_gate_exps,time_mix_gate,shortconv.in_proj}.weight rwkv.blocks.0.attention.gate.weight
        model.layers.0.mlp.{gate_proj.weight,experts.0.gate_proj.weight,experts.gate_up_proj,shared_experts.up_proj.weight})
    same "$(allowed keep,bf16,q4_0 "${narrowed[@]/%/ 2x32}")" 'keep bf16 q4_0'
    tsv 'part offset bytes dtype shape container' 'v.class_tokens 0 256 f32 2x32 tar::gguf' 'v.class_tokens 0 256 f32 2x32 onnx' |
        quantcost --weights -f q4_0 -r - zeros | gives format keep q4_0
}

@test "--weights keeps the state of any optimizer, but not master weights" {
    state=(optimizer_states.0.state.7.{state1,qmap2,sum,row_var,ax,anything} optimizer.state.fc.weight.sum)
    same "$(allowed keep,q4_0 "${state[@]/%/ 2x32}")" keep
    same "$(allowed keep,q4_0 'optimizer.state.0.master_param 2x32' 'model.state.0.weight 2x32' 'sum 2x32')" 'keep q4_0'
}

@test "values that were widened are exact in their own type, from their phase on" {
    oracle floats f32 999 f16 | quantcost -t f32 -f f16,bf16 | gives exact yes no
    oracle floats f32 999 bf16 >values
    { printf x; cat values; } >shifted
    tsv 'offset bytes dtype phase' '0 3997 f32 1' | quantcost -f bf16 -r - shifted | gives packed,rms_pct,max_error,exact '1999 0.0000 0 yes'
    packed f 0 0.3 -0.3 | quantcost -t f32 -f i8,f8_e4m3 | gives exact yes yes
}

@test "ties go to even, subnormals are numbers, and overflow does not apply" {
    packed f 2049 2051 | quantcost -t f32 -f f16 | gives max_error 1
    packed f '2**-24' '3*2**-24' 65504 | quantcost -t f32 -f f16 | gives exact yes
    packed f '2**-25' | quantcost -t f32 -f f16,bf16 | gives rms_pct,exact '100.0000 no' '0.0000 yes'
    packed f 65519.99 | quantcost -t f32 -f f16 | gives packed 2
    packed f 65520 | quantcost -t f32 -f f16,bf16 | gives packed NA 2
    packed f '*[1e8]*32' | quantcost -t f32 -f q8_0,q4_0,i8 | gives exact NA NA yes
    packed d 1e300 3e299 | quantcost -t f64 -f f32,i8 | gives rms_pct NA 0.0754
    packed d '2049+2**-30' | quantcost -t f64 -f f16 | gives rms_pct,max_error '0.0488 1'
    packed d 1e-300 | quantcost -t f64 -f f32 | gives rms_pct 100.0000
}

@test "infinities, NaNs, negative zeros, zeros and nothing" {
    packed f inf -inf nan 1 | quantcost -t f32 -f f16,bf16,i8,f8_e4m3 | gives rms_pct,exact '0.0000 yes' '0.0000 yes' 'NA NA' 'NA NA'
    packed I 0x7fc00001 | quantcost -t f32 -f f16 | gives rms_pct,exact '0.0000 no'
    packed f -0.0 1 | quantcost -t f32 -f f16,f8_e4m3,i8 | gives rms_pct,exact '0.0000 yes' '0.0000 yes' '0.0000 no'
    head -c 128 /dev/zero | quantcost -t f32 --row 4 -f i8,i8-row,q8_0 | gives rms_pct,exact '0.0000 yes' '0.0000 yes' '0.0000 yes'
    quantcost -t f32 -f f16,i8 </dev/null | gives packed,ratio_pct,rms_pct,exact '0 NA 0.0000 yes' '4 NA 0.0000 yes'
}

@test "memory does not grow with a tensor or its rows" {
    need_plain_build
    truncate -s 400M zeros
    within 64 quantcost -j 1 -t f32 --row 50M -f i8-row zeros | gives packed,exact '104857608 yes'
}

@test "every f16 and bf16 is rounded to as defined, and matrices are transposed, with and without vectors" {
    "$BUILD/unit/convert"
    BYTECOST_CPU=portable "$BUILD/unit/convert"
}
