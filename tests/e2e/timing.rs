//! Timing through the library: on the HIP stand-in, whose clock counts instructions, and on CUDA where there is a card.

use crate::devices::{has_cuda, stand_in_library};
use crate::harness::{Ran, cache};
use crate::run::{Folder, words};
use splice_device::{Device, DeviceId, DeviceKind, LaunchFile, RunOptions, Verdict};
use splice_oracle::prepare::{self, Target};
use splice_probes::suite::{self, Effort};
use splice_probes::timing::{self, Change, Measurement, Plan, Subject, Timed};
use splice_support::{Cache, Silent};

fn time(device: &dyn Device, plan: Plan, files: &[&LaunchFile]) -> Timed {
    let mut target = Target::new(device.info(), None).unwrap();
    target.cache = Cache::new(None);
    let code = prepare::launch_file(files[0], &target).unwrap();
    let subjects: Vec<_> =
        ["control", "candidate"].iter().zip(files).map(|(name, file)| Subject::new(name, &code, file)).collect();
    timing::time(device, &subjects, plan, &Silent).unwrap()
}

/// `blocks` must take long enough for the device's timer.
fn check(kind: DeviceKind, plan: Plan, blocks: u32) {
    let (device, folder) = (DeviceId::from(kind).open().unwrap(), Folder::new());
    let read = |path: String| LaunchFile::read(path.as_ref()).unwrap();
    let measured = |files: &[&LaunchFile]| -> Measurement {
        let Timed::Measured(measurement) = time(&*device, plan, files) else { panic!("no time was given") };
        measurement
    };
    let withheld = |files: &[&LaunchFile]| {
        let Timed::Withheld { verdict, .. } = time(&*device, plan, files) else { panic!("a time was given") };
        verdict
    };
    let fill = |value: u32, blocks: u32| {
        let mut file = read(folder.launch("fill", 32, &format!("{{ ptr = \"out\" }}, {{ f32 = {value} }}"), ""));
        file.launches[0].grid[0] = blocks;
        file
    };

    let (control, longer) = (fill(1, blocks), fill(1, blocks + blocks / 10));
    for (files, change, ratio) in [
        ([&control, &control], Change::NoMeasurableDifference, 1.0),
        ([&control, &longer], Change::Slower, 1.1),
        ([&longer, &control], Change::Faster, 1.0 / 1.1),
    ] {
        let times = &measured(&files).subjects[1];
        let comparison = times.comparison.unwrap();
        println!("{}: {:?} s, {comparison}", device.info().name, times.seconds);
        assert!(comparison.change == change && (comparison.ratio.median - ratio).abs() < 0.02, "{comparison}");
        assert_eq!(times.samples.iter().map(Vec::len).collect::<Vec<_>>(), vec![plan.samples as usize; 3]);
    }

    // These add to a buffer and to a variable, so they are right after many runs only if both are restored.
    measured(&[&read(folder.add(&folder.expect(words([7; 32]))))]);
    measured(&[&read(folder.launch("count", 1, r#"{ ptr = "out" }"#, &folder.expect(words([11]))))]);

    assert_eq!(withheld(&[&read(folder.add(&folder.expect(words([8; 32]))))]), Verdict::Differ);
    assert_eq!(withheld(&[&fill(1, 1), &fill(2, 1)]), Verdict::Differ);
    assert!(matches!(withheld(&[&fill(1, 1)]), Verdict::Void(_)));
    assert!(matches!(withheld(&[&fill(0, 1), &fill(0, 1)]), Verdict::Void(_)));
}

/// The runtime is chosen by the environment, so the test of this name starts itself again with the stand-in there.
fn with_the_stand_in(name: &str, test: impl FnOnce()) {
    if std::env::var_os("SPLICE_HIP_LIBRARY").is_some_and(|library| library == stand_in_library()) {
        return test();
    }
    let mut again = std::process::Command::new(std::env::current_exe().unwrap());
    again.args(["--exact", name]).env("SPLICE_HIP_LIBRARY", stand_in_library());
    Ran::of(&mut again).exits(0).says("1 passed");
}

#[test]
fn on_the_stand_in() {
    let mut plan = Plan::default();
    (plan.warm_ups, plan.samples) = (1, 4);
    with_the_stand_in("timing::on_the_stand_in", || check(DeviceKind::Hip, plan, 2000));
}

#[test]
fn the_suite_times_every_probe_through_hip() {
    with_the_stand_in("timing::the_suite_times_every_probe_through_hip", || {
        let device = DeviceId::from(DeviceKind::Hip).open().unwrap();
        let mut target = Target::new(device.info(), None).unwrap();
        target.cache = Cache::new(Some(cache()));
        let effort = Effort { full_size: false, warm_ups: 1, samples: 2 };
        let profile = suite::run(&*device, &target, &RunOptions::default(), effort, Vec::new(), &Silent).unwrap();
        assert!(profile.holds() && profile.rates.len() > 20, "{profile:#?}");
        for rate in &profile.rates {
            assert!(rate.seconds.len() == 2 && rate.value.is_some_and(|value| value.median > 0.0), "{rate:?}");
        }
    });
}

#[test]
fn on_cuda() {
    if has_cuda() {
        check(DeviceKind::Cuda, Plan::default(), 1_000_000);
    }
}
