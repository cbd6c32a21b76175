//! Moves between texels that lie one after another and an array for each of their four words.

/// Takes apart the first `N` texels of `bytes`, which have `WORDS` words each.
#[inline(always)]
pub(super) fn split_words<const N: usize, const WORDS: usize>(bytes: &[u8], words: &mut [[u32; N]; 4]) {
    let Some(texels) = bytes.as_chunks::<4>().0.as_chunks::<WORDS>().0.first_chunk::<N>() else {
        return split_bytes(4 * WORDS, bytes, words);
    };
    for (index, words) in words[..WORDS].iter_mut().enumerate() {
        for lane in 0..N {
            words[lane] = u32::from_le_bytes(texels[lane][index]);
        }
    }
}

/// The inverse of [`split_words`].
#[inline(always)]
pub(super) fn join_words<const N: usize, const WORDS: usize>(words: &[[u32; N]; 4], bytes: &mut [u8]) {
    let Some(texels) = bytes.as_chunks_mut::<4>().0.as_chunks_mut::<WORDS>().0.first_chunk_mut::<N>() else {
        return join_bytes(4 * WORDS, words, bytes);
    };
    for (lane, texel) in texels.iter_mut().enumerate() {
        for index in 0..WORDS {
            texel[index] = words[index][lane].to_le_bytes();
        }
    }
}

/// As [`split_words`], for up to `N` texels of any `size`.
#[inline(never)]
pub(super) fn split_bytes<const N: usize>(size: usize, bytes: &[u8], words: &mut [[u32; N]; 4]) {
    for (lane, texel) in bytes.chunks_exact(size).take(N).enumerate() {
        for (words, part) in words.iter_mut().zip(texel.chunks(4)) {
            words[lane] = part.iter().rfold(0, |high, &low| high << 8 | u32::from(low));
        }
    }
}

/// The inverse of [`split_bytes`].
#[inline(never)]
pub(super) fn join_bytes<const N: usize>(size: usize, words: &[[u32; N]; 4], bytes: &mut [u8]) {
    for (lane, texel) in bytes.chunks_exact_mut(size).take(N).enumerate() {
        for (words, part) in words.iter().zip(texel.chunks_mut(4)) {
            part.iter_mut().zip(words[lane].to_le_bytes()).for_each(|(own, byte)| *own = byte);
        }
    }
}
