//! What in a plan the cost model is least sure of.

use super::Plan;
use super::access::Form;
use super::atomic::AtomicForm;
use super::cost::Costs;
use super::pressure::pressure;
use super::tiles::SPARE_REGISTERS;

/// Of the bodies that run most.
#[derive(Default)]
pub struct Doubts {
    /// The share of the cost that is in accesses whose lanes go their own ways.
    pub scattered_share: f64,
    /// Most of that is in gather and scatter instructions.
    pub gathers: bool,
    /// Lanes do an atomic operation one after the other.
    pub takes_turns: bool,
    /// Lanes leave a loop at different times.
    pub diverges: bool,
    /// Values find no register, even with one vector at a time.
    pub spills: bool,
}

impl Plan<'_> {
    pub fn doubts(&self) -> Doubts {
        let mut doubts = Doubts::default();
        let (mut total, mut scattered, mut gathered) = (0.0, 0.0, 0.0);
        for index in self.choices.iter().filter_map(|choice| choice.fast.or(choice.narrow)) {
            let body = &self.bodies[index];
            let costs = Costs::new(&self.setting, body);
            let mut forms = body.atomics.values().map(|plan| plan.form);
            doubts.takes_turns |=
                forms.any(|it| matches!(it, AtomicForm::ByLane | AtomicForm::Unrolled));
            let most = pressure(&costs).values().copied().max().unwrap_or(0);
            doubts.spills |=
                most / body.tile.vectors() + SPARE_REGISTERS > self.setting.machine.registers;
            for block in costs.usual_blocks() {
                doubts.diverges |= costs.loop_diverges(block);
                for &value in &costs.function[block].insts {
                    let cost = costs.weight(block) * f64::from(costs.of(value));
                    total += cost;
                    let Some(access) = body.accesses.get(&value) else { continue };
                    scattered += if access.is_scattered() { cost } else { 0.0 };
                    gathered += if access.usual_form() == Form::Gather { cost } else { 0.0 };
                }
            }
        }
        doubts.scattered_share = scattered / f64::max(total, 1.0);
        doubts.gathers = 2.0 * gathered > scattered;
        doubts
    }
}
