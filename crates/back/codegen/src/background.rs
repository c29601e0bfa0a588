//! Compilations that no launch waits for.

use std::sync::{Arc, OnceLock};

use lockstep_module::Prepared;

use crate::variant::{Variant, WantedVariant};
use crate::{Error, Settings};

type Outcome = Arc<OnceLock<Option<Variant>>>;

/// Work for the compiler's own thread, which no launch waits for.
pub type Task = Box<dyn FnOnce() + Send + Sync>;

/// Better code for a kernel that already has some. Any thread may make it, and none has to.
pub struct Compilation {
    prepared: Prepared,
    settings: Settings,
    wanted: WantedVariant,
    outcome: Outcome,
}

/// The kernel's end of a [`Compilation`].
pub struct Pending {
    outcome: Outcome,
    process: u32,
}

/// How far a compilation has come.
pub enum Status<'a> {
    Waiting,
    Done(&'a Variant),
    Failed,
    /// A `fork` has left its thread behind.
    Lost,
}

impl Compilation {
    pub(crate) fn new(
        wanted: WantedVariant,
        prepared: &Prepared,
        settings: &Settings,
    ) -> (Box<Self>, Pending) {
        let outcome = Outcome::default();
        let pending = Pending { outcome: Arc::clone(&outcome), process: std::process::id() };
        let (prepared, settings) = (prepared.clone(), settings.clone());
        (Box::new(Self { prepared, settings, wanted, outcome }), pending)
    }

    /// Compiles the code, which the kernel's next launch finds. If that fails, the kernel keeps the
    /// code that it has.
    pub fn run(&self) -> Result<(), Error> {
        let is_awaited = Arc::strong_count(&self.outcome) > 1;
        if is_awaited {
            let variant = self.wanted.clone().compile(&self.prepared, &self.settings)?;
            self.outcome.get_or_init(|| Some(variant));
        }
        Ok(())
    }
}

impl Drop for Compilation {
    fn drop(&mut self) {
        self.outcome.get_or_init(|| None);
    }
}

impl Pending {
    pub fn status(&self) -> Status<'_> {
        match self.outcome.get() {
            Some(Some(variant)) => Status::Done(variant),
            Some(None) => Status::Failed,
            None if self.process == std::process::id() => Status::Waiting,
            None => Status::Lost,
        }
    }
}
