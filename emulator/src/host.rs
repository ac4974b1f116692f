//! Chooses between code that needs AVX2, FMA and F16C and the portable code that gives the same results.

#![allow(unsafe_code)]

/// Compiles a function for the vector extensions, so that [`as_wide!`] takes it.
macro_rules! wide {
    ($($function:item)*) => {
        $(#[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2,fma,f16c"))] $function)*
    };
}
pub(crate) use wide;

/// A function that is safe to call on a host with the vector extensions.
pub(crate) struct Wide<A, B>(unsafe fn(&mut A, &B));

impl<A, B> Wide<A, B> {
    /// # Safety
    ///
    /// The extensions that [`wide!`] enables must be all that `function` needs. [`as_wide!`] proves that.
    pub const unsafe fn new(function: unsafe fn(&mut A, &B)) -> Self {
        Self(function)
    }
}

/// Makes a [`Wide`] of a function under [`wide!`]. It does not compile for one that is unsafe for any other reason.
macro_rules! as_wide {
    ($function:path) => {{
        $crate::host::wide! {
            fn _needs_only_the_extensions() {
                let _: fn(&mut _, &_) = $function;
            }
        }
        #[allow(unsafe_code)]
        // SAFETY: the compiler has just taken the function for a safe one, given the extensions.
        let wide = unsafe { $crate::host::Wide::new($function) };
        wide
    }};
}
pub(crate) use as_wide;

/// Which of the two kinds of code to use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Host {
    wide: bool,
}

impl Host {
    pub const PORTABLE: Self = Self { wide: false };

    pub fn detect() -> Self {
        #[cfg(target_arch = "x86_64")]
        let wide =
            is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") && is_x86_feature_detected!("f16c");
        #[cfg(not(target_arch = "x86_64"))]
        let wide = true;
        Self { wide }
    }

    /// The wide function if there is one and the host can run it, or else the portable one.
    pub fn choose<A, B>(self, wide: Option<Wide<A, B>>, portable: fn(&mut A, &B)) -> Routine<A, B> {
        wide.and_then(|wide| self.allow(wide)).unwrap_or(Routine(portable))
    }

    /// The same for a short cut, which has no portable form.
    #[inline(always)]
    pub fn allow<A, B>(self, wide: Wide<A, B>) -> Option<Routine<A, B>> {
        self.wide.then_some(Routine(wide.0))
    }
}

/// A function that this host can run.
pub(crate) struct Routine<A, B>(unsafe fn(&mut A, &B));

impl<A, B> Routine<A, B> {
    #[inline(always)]
    pub fn call(self, a: &mut A, b: &B) {
        // SAFETY: the function is a safe one, or a `Wide` that a `Host` which found the extensions has let through.
        unsafe { (self.0)(a, b) }
    }
}

// Deriving these would ask the same of `A` and `B`.
impl<A, B> Clone for Wide<A, B> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<A, B> Copy for Wide<A, B> {}

impl<A, B> Clone for Routine<A, B> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<A, B> Copy for Routine<A, B> {}
