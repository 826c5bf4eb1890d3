use memory_sync::Synced;

#[derive(Default, Synced)]
struct NoSide {}

#[derive(Default, Synced)]
#[sync(server)]
struct Misspelled {
    #[sync(trottle = 5)]
    fuel: f32,
}

#[derive(Default, Synced)]
#[sync(server)]
struct NoList {
    #[sync(list)]
    lines: String,
}

#[derive(Default, Synced)]
#[sync(client)]
struct NoOption {
    #[sync(lazy)]
    text: String,
}

#[derive(Default, Synced)]
#[sync(client)]
struct SelfAppointed {
    #[sync(writable)]
    gold: u32,
}

#[derive(Default, Synced)]
#[sync(server)]
struct NeverWritten {
    #[sync(check = |_, _, _| Ok(()))]
    gold: u32,
}

#[memory_sync::function]
fn no_context(pitch: u8) {}

#[memory_sync::function]
fn borrowed(_: &mut (), name: &str) {}

#[derive(Default, Synced)]
#[sync(client)]
struct SelfHidden {
    #[sync(visible = |_, _| true)]
    gold: u32,
}

#[derive(Default, Synced)]
#[sync(client, entity_visible = |_, _| true)]
struct SelfCloaked {}

#[memory_sync::function(check = |_, _| Ok(()))]
fn never_requested(_: &mut ()) {}

#[memory_sync::function(requestable)]
fn late_sender(_: &mut (), pitch: u8, #[sync(sender)] from: memory_sync::Sender) {}

fn main() {}
