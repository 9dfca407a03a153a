#!/usr/bin/env bash
# Both papers' ablations at one small budget: scripts/ablate.sh gdface|capg SHARDS OUT
set -euo pipefail
paper=$1 data=$2 out=$3

train() {
    faceturn train --data "$data" --out "$out/$1" --batch-size 4 --seed 3 "${@:2}"
}

# A loss is left out of the paper's own recipe, starting from the shipped weights.
losses="no-pixel no-identity no-variation no-adversarial no-identity-discriminator no-pose-discriminator"
[ "$paper" = gdface ] && losses+=" no-shape"
train "$paper-all" --preset "$paper" --start "$paper" --steps "${STEPS:-30}"
for name in $losses; do
    train "$paper-$name" --preset "$paper" --start "$paper" --steps "${STEPS:-30}" --ablation "$name"
done

# Other blocks cannot start from trained ones, so these start from nothing.
if [ "$paper" = gdface ]; then
    train blocks-gated --preset gdface-pretrain --steps "${BLOCK_STEPS:-150}"
    for name in no-gating plain; do
        train "blocks-$name" --preset gdface-pretrain --steps "${BLOCK_STEPS:-150}" --ablation "$name"
    done
fi
