//! The two safe questions on which the others rest: what type is this, and where does it lie?

use std::any::TypeId;
use std::ptr;

/// Whether `T` is `U`, lifetimes aside. Unlike `TypeId::of`, this accepts a `T` that is not `'static`.
#[inline(always)]
pub fn is<T: ?Sized, U: 'static>() -> bool {
    typeid::of::<T>() == TypeId::of::<U>()
}

/// Where `field` lies within `owner`, if it does.
#[inline(always)]
pub(super) fn offset_in<T: ?Sized>(owner: *const u8, size: usize, field: &T) -> Option<usize> {
    let offset = ptr::from_ref(field).addr().wrapping_sub(owner.addr());
    (offset <= size.checked_sub(size_of_val(field))?).then_some(offset)
}
