//! The function that sets up a launch, and the kernel in it.

use super::types::Type;
use super::{Generator, Scope, Sharing};
use crate::program::Statement;

/// The most leaves of one capture, unless it is a struct.
const CAPTURE_LEAVES: usize = 12;

const BUFFERS: &str = "const auto table = launch.table;
const auto links = launch.links;
const auto counters = launch.counters, also_counters = launch.counters, sums = launch.sums;
const auto stored = launch.stored;
const auto quads = launch.quads;";

const ITEM_IDS: &str = "const size_t i = item.get_global_id(0), local = item.get_local_id(0);";

fn needed(line: impl Into<String>) -> Statement {
    Statement::line(line).needed()
}

impl Generator {
    pub(super) fn run_function(&mut self, seed: u64) -> Statement {
        let start = format!("Source source = launch.start({}, slot_step);", seed as u32);
        let mut body = vec![needed(start), needed(BUFFERS)];
        let mut types = vec![Type::Pointer];
        for _ in 0..self.rng.u32(1..=3) {
            types.push(self.capturable_type(CAPTURE_LEAVES));
        }
        if self.rng.bool() {
            types.push(Type::array(Type::Pointer, self.rng.usize(2..=4)));
        }
        let capturable = self.records.iter().rfind(|record| !record.has_virtual_base);
        types.extend(capturable.cloned().map(Type::Record));
        self.rng.shuffle(&mut types);
        for ty in types {
            let name = self.name("capture");
            body.push(needed(format!("{ty} {name}; fill({name}, source);")));
            self.declare(&name, ty, false);
        }

        // The last struct is the likeliest to have bases.
        let objects = self.records.last().cloned().map(Type::Record);
        let objects = objects.filter(|_| !self.one_in(3));
        if let Some(ty) = &objects {
            body.push(needed(format!("{ty} *objects = launch.objects<{ty}>(source);")));
        }
        self.objects = objects;
        let kernel = match self.rng.u32(..5) {
            0 => self.group_kernel(false),
            1 => self.group_kernel(true),
            _ => self.range_kernel(),
        };
        body.push(kernel.needed());
        Statement::block("void run(Launch &launch) {", body, "}")
    }

    fn enter_item(&mut self, sharing: Option<Sharing>) {
        self.scope = Scope::Item(sharing);
        if let Some(ty) = self.objects.clone() {
            self.declare("objects[i]", ty, true);
        }
    }

    fn range_kernel(&mut self) -> Statement {
        self.enter_item(None);
        let dimensions = if self.one_in(4) { 2 } else { 1 };
        let opening =
            format!("launch.over_range<{dimensions}>([=](size_t i) {{\n    u32 sum = u32(i);");
        Statement::block(opening, self.statements(5, 2), "    sums[i] = sum;\n});")
    }

    /// A kernel of several steps, with a barrier after each. See `groups.hpp`.
    fn group_kernel(&mut self, is_hierarchical: bool) -> Statement {
        self.scope = Scope::Group;
        let own = self.capturable_type(4);
        let own = if own.is_aggregate() { own } else { Type::array(Type::word(), 2) };
        let private = format!("Private<decltype(group), {own}>");
        let memory = match is_hierarchical {
            false => format!("{private} own(group);\nu32 *const shared = group.local_memory;"),
            true if self.rng.bool() => format!("{private} own(group);\nu32 shared[group_size];"),
            true => {
                let mut members = [format!("{private} own;"), "u32 shared[group_size];".into()];
                self.rng.shuffle(&mut members);
                let members = members.join(" ");
                format!(
                    "struct State {{ {members} State(const decltype(group) &all) : own(all) {{}} }};
State state(group);
auto &own = state.own;
auto &shared = state.shared;"
                )
            }
        };
        let first_step = format!(
            "group.parallel_for_work_item([&](auto item) {{
    {ITEM_IDS}
    shared[local] = u32(i * i);
    fill(own(item), u32(i), {});
}});",
            self.plain_pointer()
        );
        self.own = Some(own);
        let mut body = vec![needed(memory), needed("u32 sum = group.get_group_linear_id();")];
        body.push(needed(first_step));
        body.extend(self.statements(2, 2));
        body.push(self.item_step(1));
        body.push(Statement::line(format!(
            "group.parallel_for_work_item([&](auto item) {{
    {ITEM_IDS}
    sums[i] += sum + digest(own(item)) + shared[group_size - 1 - local];
}});"
        )));

        let size = self.pick(&[1, 6, 16, 24, 32, 64]);
        let launch = if is_hierarchical { "over_groups" } else { "over_nd_range" };
        let opening = format!(
            "static constexpr size_t group_size = {size};\nlaunch.{launch}(group_size, [=](auto group) {{"
        );
        Statement::block(opening, body, "});")
    }

    /// What each work-item of a group does between two barriers.
    pub(super) fn item_step(&mut self, depth: u32) -> Statement {
        let sharing = self.pick(&[Sharing::OwnElement, Sharing::ReadAny, Sharing::AddToAny]);
        let body = self.nested(|generator| {
            generator.make_variables_read_only();
            generator.enter_item(Some(sharing));
            if let Some(ty) = generator.own.clone() {
                generator.declare("own(item)", ty, true);
            }
            generator.statements(3, depth)
        });
        let opening = format!(
            "group.parallel_for_work_item([&, group_sum = sum](auto item) {{
    {ITEM_IDS}
    u32 sum = group_sum + sums[i];"
        );
        Statement::block(opening, body, "    sums[i] = sum;\n});")
    }
}
