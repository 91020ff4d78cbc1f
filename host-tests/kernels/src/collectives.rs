//! Warp and block reductions of integers, and votes.

use cuda_reduce::{And, Min, Or, Product, Sum, Xor};

use crate::Maybe;

scoped_kernels! {
    sum_min_max<T in [u8, i16, u32, i32, u64, i64, u128, i128]>: T => [T; 3] =
        |group, x| [group.sum(x), group.min(x), group.max(x)];

    /// Signs make no difference to these operators, so one type stands for each width of state.
    product_and_bitwise<T in [i8, i32, u64, i128]>: [T; 2] => [T; 4] = |group, [odd, sparse]| [
        group.reduce(odd, Product),
        group.reduce(odd, Xor),
        group.reduce(sparse, Or),
        group.reduce(!sparse, And),
    ];

    votes_u8: u8 => [u32; 3] = |group, vote| {
        let yes = vote != 0;
        [group.count(yes), group.all(yes).into(), group.any(yes).into()]
    };

    wide_min_of_some_i32: Maybe<i32> => Maybe<i32> = |group, x| group.reduce_some(x.get(), Min).into();

    sum_of_8_items_u32: [u32; 8] => u32 = |group, items| group.reduce_items(items, Sum);
}
