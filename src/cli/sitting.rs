//! One sitting of a run: wires the engine to the hosts, the displays and the signals.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::args::SittingArgs;
use super::face::{Face, Onlooker};
use super::load::{self, Procedure};
use crate::engine::{self, Ending, Sitting};
use crate::frontend::ci::{self, Pipeline};
use crate::frontend::debug_log;
use crate::frontend::exit::{Exit, Failure};
use crate::frontend::output::tell;
use crate::frontend::screen::look;
use crate::frontend::signals::Signals;
use crate::hosts::{Fleet, Lock};
use crate::journal::{Record, Recorder, RunDir};
use crate::library::{self, LazyCatalogue};
use crate::model::text::joined;
use crate::observe::Observer;
use crate::process;
use crate::report::{self, Dialect, EventFile};
use crate::run::{Halt, Orders, Run, RunParts};
use crate::safety::lock::Owner;
use crate::tui::Look;

/// Everything that can still fail as bad input, done before the run is touched.
pub struct Preparations<'a> {
    args: &'a SittingArgs,
    pub orders: Orders,
    pub own_cluster_file: Option<PathBuf>,
    pub onlooker: Option<Onlooker<'a>>,
    pipeline: Pipeline,
    links: (Fleet, Observer),
    catalogue: LazyCatalogue,
    events: Option<EventFile>,
    /// Absent where there is to be no screen.
    look: Option<Look>,
    signals: Signals,
}

pub fn operator() -> String {
    format!(
        "{}@{}",
        whoami::username().unwrap_or_else(|_| "unknown".to_owned()),
        process::machine()
    )
}

pub fn owner(recorder: &Recorder) -> Owner {
    let (header, dir) = (&recorder.state().header, recorder.dir().path());
    Owner {
        run: header.run.clone(),
        runbook: header.runbook_name.clone(),
        operator: operator(),
        directory: dir
            .canonicalize()
            .as_deref()
            .unwrap_or(dir)
            .display()
            .to_string(),
        since: jiff::Timestamp::now(),
    }
}

impl<'a> Preparations<'a> {
    pub fn new(procedure: &Procedure, args: &'a SittingArgs) -> Result<Self, Failure> {
        let snapshot_dir = load::snapshot_dir(args)?;
        if snapshot_dir.ancestors().any(RunDir::is_at) {
            return Err(Failure::bad_input(
                "--snapshot-dir lies in a run's directory, which people pass around, and a snapshot \
                 holds every Secret; choose another",
            ));
        }
        let name = &procedure.site.cluster.name;
        if let Some(typed) = args.confirm_cluster.as_ref().filter(|typed| *typed != name) {
            return Err(Failure::bad_input(format!(
                "--confirm-cluster says `{typed}`, but this cluster is `{name}`; check that you have the right cluster file"
            )));
        }
        let open = |path: &PathBuf| {
            EventFile::open(path).map_err(|e| {
                Failure::bad_input(format!("cannot write --events {}: {e}", path.display()))
            })
        };
        let orders = Orders {
            operator: operator(),
            accept: args.accept.clone(),
            yes: args.yes,
            allow_outage: args.allow_outage,
            allow_minority: args.allow_minority,
            waive: args.waive.clone(),
            until: args.until.clone(),
            deadline: args.deadline,
            snapshot_dir,
            allow_recovery: args.allow_recovery.clone(),
            cluster_confirmed: args.confirm_cluster.is_some(),
            ..Orders::default()
        };
        Ok(Self {
            args,
            orders,
            own_cluster_file: None,
            onlooker: None,
            pipeline: Pipeline::new(&args.ci)?,
            links: procedure.site.links(&procedure.masker)?,
            catalogue: library::lazy_catalogue(&procedure.hazards)?,
            events: args.events.as_ref().map(open).transpose()?,
            look: (!args.headless && look::is_possible())
                .then(|| look::choose(&args.screen))
                .transpose()?,
            signals: Signals::listen()?,
        })
    }

    /// `first` is the record that began a new run.
    pub async fn sit(
        self,
        procedure: &Procedure,
        recorder: Recorder,
        first: Option<Record>,
    ) -> Result<(), Failure> {
        let Self {
            args,
            orders,
            own_cluster_file,
            onlooker,
            pipeline,
            links: (fleet, observer),
            catalogue,
            events,
            look,
            mut signals,
        } = self;
        let sitting = first.as_ref().map_or(Sitting::Resumed, |_| Sitting::First);
        let _log = debug_log::start(recorder.dir().path(), &procedure.masker);
        let (listener, own_pilot) = onlooker.map(|it| (it.listener, it.pilot)).unzip();
        let dialect = own_pilot.map_or_else(ci::dialect, |_| Dialect::Plain);
        let face = match (listener, look) {
            (Some(listener), _) => {
                recorder.listen(listener);
                Face::none()
            }
            (_, Some(look)) => Face::screen(procedure, &recorder, &fleet, (look, args.bell))?,
            (_, None) => Face::lines(procedure, &recorder, args),
        };
        pipeline.follow(&recorder);
        events
            .into_iter()
            .for_each(|events| recorder.listen(Box::new(events)));
        first.iter().for_each(|record| recorder.announce(record));

        let site = &procedure.site;
        let began_in = recorder.state().header.working_dir.clone();
        // On a colleague's machine, their own directory has to stand in.
        let working_dir = if began_in.is_dir() {
            began_in
        } else {
            ".".into()
        };
        let run = Run::new(RunParts {
            cluster: site.cluster.clone(),
            lock: Lock::new(fleet.clone(), owner(&recorder), args.take_over),
            observer,
            local: Box::new(process::LocalShell),
            catalogue: Rc::new(catalogue),
            recorder,
            masker: procedure.masker.clone(),
            orders,
            operator: face.operator(args, &site.cluster.name),
            working_dir,
        });
        let resume = resume_command(
            run.recorder().dir().path(),
            args,
            own_cluster_file.as_deref(),
        );
        let impatience = async {
            tokio::select! {
                () = signals.next() => {}
                () = face.interrupted() => {}
                () = face.closed() => {}
            }
            run.interrupt().cancel();
            face.show_stopping(&resume);
            tokio::select! {
                () = signals.next_insistent() => {}
                () = face.interrupted() => {}
            }
        };
        let (root, pilot) = (
            procedure.root(),
            face.pilot(!args.yes && !procedure.runbook.is_repair()),
        );
        let (result, hurry) = tokio::select! {
            result = Box::pin(engine::execute(&run, &root, sitting, own_pilot.unwrap_or(&*pilot))) => (result, false),
            never = ticking(run.recorder()) => match never {},
            () = impatience => (Err(Halt::Interrupted), true),
        };
        let Ending {
            outcome,
            mut message,
            warnings,
            ..
        } = engine::close(&run, result, hurry).await;
        tracing::info!(%outcome, message, "the sitting has ended");
        let last_line = report::ending(&run.recorder().state(), outcome, jiff::Timestamp::now());
        if run.recorder().state().is_resumable() {
            message += &format!("\n  to go on: {resume}");
        }
        let worth_a_look = run.recorder().state().under_way && !run.interrupt().is_cancelled();
        // Frees the journal, so that the run can be resumed while the screen is still open.
        let dir = run.recorder().dir().clone();
        drop(run);
        if worth_a_look {
            let words = std::iter::once(&message).chain(&warnings);
            tokio::select! {
                () = face.linger(outcome, joined(words, "\n")) => {}
                () = signals.next() => {}
            }
        }
        face.close(&last_line);
        warnings.iter().for_each(|warning| tell("warning", warning));
        pipeline.conclude(dir, dialect).await;
        match Exit::from(outcome) {
            Exit::Done => Ok(()),
            exit => Err(Failure::new(exit, message)),
        }
    }
}

async fn ticking(recorder: &Recorder) -> std::convert::Infallible {
    loop {
        tokio::time::sleep(std::time::Duration::from_millis(250)).await;
        recorder.tick();
    }
}

/// With this sitting's lasting flags, ready to paste. `--until` and `--deadline` have done their job.
fn resume_command(dir: &Path, args: &SittingArgs, own_cluster_file: Option<&Path>) -> String {
    let text = |path: &Path| path.display().to_string();
    let name = dir.file_name().map(Path::new).map(text).unwrap_or_default();
    let listed = load::store(&args.state)
        .is_ok_and(|store| store.find(&name).is_ok_and(|found| found.path() == dir));
    let mut words = vec![
        "rollwright".to_owned(),
        "resume".to_owned(),
        if listed { name } else { text(dir) },
    ];
    let paths = [
        ("--state-dir", args.state.state_dir.as_deref()),
        ("--snapshot-dir", args.snapshot_dir.as_deref()),
        ("--cluster", own_cluster_file),
        ("--events", args.events.as_deref()),
        ("--junit", args.ci.junit.as_deref()),
        ("--lock", args.libraries.lock.lock.as_deref()),
        ("--theme", args.screen.theme.as_deref().map(Path::new)),
    ];
    let paths = paths.into_iter().chain(
        args.values
            .iter()
            .map(|path| ("--values", Some(path.as_path()))),
    );
    let paths = paths.chain(
        args.hazards
            .iter()
            .map(|path| ("--hazards", Some(path.as_path()))),
    );
    words.extend(
        paths
            .filter_map(|(flag, path)| Some([flag.to_owned(), text(path?)]))
            .flatten(),
    );
    words.extend(
        args.libraries
            .library
            .iter()
            .flat_map(|it| ["--library".to_owned(), it.clone()]),
    );
    words.extend(
        args.accept
            .iter()
            .flat_map(|step| ["--accept".to_owned(), step.clone()]),
    );
    // The journal keeps each waiver for the finding that it was given for, so none is repeated here.
    let switches = [
        ("--headless", args.headless),
        ("--bell", args.bell),
        ("--ascii", args.screen.ascii),
        ("--yes", args.yes),
        ("--allow-outage", args.allow_outage),
    ];
    words.extend(
        switches
            .into_iter()
            .filter(|(_, given)| *given)
            .map(|(flag, _)| flag.to_owned()),
    );
    shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default()
}
