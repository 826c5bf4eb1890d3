//! The feature `verify`: compares a tick with one for which every record was encoded.

use crate::adapter::pager::{Draft, Pager, Picker};
use memory_core::Error;
use memory_core::adapter::Shared;
use memory_core::adapter::records::Paged;

use super::sets;
use crate::adapter::internals::broad_phase;
use crate::adapter::internals::lists::List;
use crate::adapter::sets::SetRefs;
use crate::adapter::tick::engine::has_ordered_maps;
use crate::adapter::tick::layout::{held, layout, place};
use crate::adapter::tick::pairs;

pub fn check(
    tick: &Paged,
    refs: SetRefs<'_>,
    share: &mut dyn FnMut(usize) -> Option<Shared>,
) -> Result<(), Error> {
    let mut pager = Pager::default();
    let mut sheet = pager.sheet(layout(), 0);
    sets::write::<()>(Draft::whole(&mut sheet, layout(), 0, 1), refs, true)?;
    let mut truth = pager.finish(layout(), (sheet, Vec::new()), (None, false), share)?;
    let (picker, blank) = (&mut Picker::default(), held(&truth, List::Pairs).section());
    let sorted = pairs::cut(broad_phase::pairs(picker, refs.broad_phase), &blank);
    truth.give(place(List::Pairs), sorted);
    for (at, name) in layout().names().enumerate() {
        // A pair's unordered map encodes in another order after a take, which is no change to report.
        if at == place(List::Contacts) && !has_ordered_maps() {
            continue;
        }
        let [own, truth] = [tick, &truth].map(|tick| tick.list(at).section());
        let differs = |at: &usize| {
            own.page(*at)
                .zip(truth.page(*at))
                .is_none_or(|(own, truth)| {
                    let shapes = |page| memory_core::adapter::Page::shared(page).map(Shared::id);
                    own.bytes() != truth.bytes() || !shapes(own).eq(shapes(truth))
                })
        };
        if let Some(page) = (0..own.page_count().max(truth.page_count())).find(differs) {
            return Err(Error::Inexact {
                cause: format!("page {page} of `{name}` changed unnoticed"),
                remedy: "this is a bug in the adapter; please report it".into(),
            });
        }
    }
    Ok(())
}
