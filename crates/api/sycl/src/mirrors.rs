//! Ties the crate's typed structs to those of the C headers, as the crate is compiled.

/// Checks that the named fields of a struct lie where those of a C struct do, and are as large. With
/// `after FIELD`, the Rust struct is only what follows that field.
macro_rules! mirrors {
    ($ours:ty: $theirs:ident $(after $head:ident)? { $($field:ident $(= $name:ident)?),* $(,)? }) => {
        const _: () = {
            use $crate::mirrors::field_size;
            type Theirs = $crate::header::$theirs;
            const START: usize = 0 $(+ field_size(|it: &Theirs| &it.$head))?;
            $($crate::mirrors::mirrors!(@field $ours, $field, $($name)? $field);)*
        };
    };
    (@field $ours:ty, $field:ident, $name:ident $($unused:ident)?) => {
        assert!(START + std::mem::offset_of!($ours, $field) == std::mem::offset_of!(Theirs, $name));
        assert!(field_size(|it: &$ours| &it.$field) == field_size(|it: &Theirs| &it.$name));
    };
}
pub(crate) use mirrors;

/// The size of the field that a function picks.
pub(crate) const fn field_size<S, F>(_: fn(&S) -> &F) -> usize {
    size_of::<F>()
}
