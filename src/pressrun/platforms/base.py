"""What a platform declares, and the steps it implements."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal

from pressrun.core.errors import BadInput, Code
from pressrun.core.jsontypes import Json
from pressrun.core.time import MINUTE, Duration, Instant, format_duration
from pressrun.net.reply import Reply
from pressrun.net.verdicts import CannotTell, Progress, Published, Reconnect, Rejected, Retry, Setback
from pressrun.platforms.connection import Connection
from pressrun.platforms.counts import CountReader, is_asked_for
from pressrun.platforms.listing import Listing
from pressrun.platforms.live import Correction, Live, Shown
from pressrun.platforms.options import Option
from pressrun.platforms.post import ArticleContent, Post


@dataclass(frozen=True)
class Field:
    """One credential or option, as the CLI's prompts and the connect form show it."""

    name: str
    label: str
    help: str = ""
    required: bool = True
    secret: bool = True
    default: str = ""
    choices: tuple[str, ...] = ()
    suggested: str = ""  # in place of `default` for a new channel that signs in or is made in the dashboard


def option(name: str, label: str, help: str = "", default: str = "", **more: Any) -> Field:
    """A field that may be left out, and is no secret."""
    return Field(name, label, help, required=False, secret=False, default=default, **more)


def replies_option(kind: str) -> Field:
    """For a network on which replies take scopes that not every app may ask for."""
    help = f"Lets a post have {kind}. Signing in then asks for more permissions, which your app must have."
    return option("replies", "Replies", help, "yes", choices=("yes", "no"), suggested="no")


def counts_option(help: str) -> Field:
    """For a network on which counts cost money, or take another scope."""
    return option("counts", "Counts", help, "no", choices=("yes", "no"))


WITHDRAWING = option(
    "withdrawing",
    "Withdrawing",
    "Lets Pressrun delete a post. Signing in then asks for one more permission, which your app must have.",
    "no",
    choices=("yes", "no"),
)


@dataclass(frozen=True)
class Scopes:
    """The permissions that a channel's token needs: to post and look up, reply, read counts and withdraw."""

    posts: tuple[str, ...] = ()
    replies: tuple[str, ...] = ()
    counts: tuple[str, ...] = ()
    withdrawing: tuple[str, ...] = ()

    def wanted(self, options: Json) -> tuple[str, ...]:
        """Those to ask for when signing in."""
        replies = () if options.get("replies") == "no" else self.replies
        withdrawing = self.withdrawing if options.get("withdrawing") == "yes" else ()
        return self.posts + replies + (self.counts if is_asked_for(options) else ()) + withdrawing


@dataclass(frozen=True)
class ImageRules:
    """An image is converted and shrunk to these. One outside `aspect` (width over height) is padded."""

    types: tuple[str, ...] = ("image/jpeg", "image/png")
    size: int = 5_000_000
    side: int = 4096
    aspect: tuple[float, float] | None = None
    gif_pixels: int | None = None  # the most that one frame of a GIF may have


@dataclass(frozen=True)
class MediaRules:
    """What one post can carry: up to `images` images, or one MP4 video."""

    images: int = 0
    image: ImageRules = ImageRules()
    card: ImageRules | None = None  # set where the adapter builds the link card itself
    alt: int = 1000
    alt_on: tuple[str, ...] = ("image", "video")  # the kinds of file that go out with their alt text
    video_size: int = 0  # 0: no video
    least_video_size: int = 0
    video_seconds: tuple[float, float] = (0, 86_400)
    required: bool = False  # no post without media; the article's image stands in
    fetched: bool = False  # the network downloads `Attachment.url`


@dataclass(frozen=True)
class Ability:
    """That a network lets a live post be corrected, or withdrawn."""

    note: str = ""  # what it reaches and what it takes, for the manual's table
    within: Duration | None = None  # of the post going out
    polls: bool = True  # False if a post with a poll is the exception


@dataclass
class Account:
    """Who the credentials belong to. `facts` comes back as `Connection.account`, with `id` and `name`."""

    id: str
    name: str
    facts: Json = field(default_factory=dict)
    credentials: Json | None = None  # replaces the stored ones, where connecting logs in
    language: str = ""  # in which it posts, if the network says


@dataclass
class Choice:
    """One account that a sign-in gave access to: the person, a page or an organization."""

    label: str
    credentials: Json
    options: Json = field(default_factory=dict)


@dataclass
class Grant:
    """One sign-in attempt."""

    client_id: str
    client_secret: str
    redirect_uri: str
    state: str
    verifier: str  # PKCE, for the networks that offer it
    challenge: str  # its S256 form


class SignIn:
    """A platform's OAuth flow. The connection has the channel's address and options, and no credentials."""

    registers = False  # each server issues an app on request, so nobody has to set one

    async def register(self, connection: Connection, redirect_uri: str) -> tuple[str, str]:
        """A new app's client id and secret."""
        raise BadInput("This platform's app has to be made on its developer site.")

    def authorize_url(self, connection: Connection, grant: Grant) -> str:
        raise BadInput("This platform has no sign-in.")

    async def exchange(self, connection: Connection, grant: Grant, code: str) -> list[Choice]:
        raise BadInput("This platform has no sign-in.")


class Platform:
    """An adapter keeps no state, never touches the database and leaves retry timing to the worker."""

    label: str
    is_blog = False
    is_site = False  # a blog that its own generator deploys, to which nothing is sent
    is_chat = False  # what is shared there may be meant for its members alone
    has_newsletters = False
    manual_only = False
    default_url = ""  # the hosted API's base address; empty where each channel names its own server
    needs_url = True  # False where the credentials hold the whole address
    credentials: tuple[Field, ...] = ()
    options: tuple[Field, ...] = ()  # settings that are not secret, such as an API version
    post_options: tuple[Option, ...] = ()  # a channel keeps its defaults for them among its `options`
    media = MediaRules()
    longest_text: int | None = None  # as `length` counts
    longest_reply: int | None = None  # where a reply takes less
    longest_question: int | None = None  # where a poll takes less, since the text is its question
    replies: Literal["thread", "comment"] | None = None
    corrects: Ability | None = None
    withdraws: Ability | None = None
    counts: CountReader | None = None
    sign_in: SignIn | None = None
    # `credentials["expires_at"]` is RFC 3339. The token is refreshed this long before then: ahead of
    # a send, and with `refresh_idle` also when nothing is being sent.
    refresh_ahead: Duration = 5 * MINUTE
    refresh_idle = False
    single_use_refresh = False
    connects_untested = False  # `connect` makes no call
    test_passed = "{label} accepted the credentials of {account}."  # claims no more than `test` saw

    # Pure rules. `account` is empty on a manual channel; `reply` means any part but the first.

    def limit(self, account: Json, *, reply: bool = False, media: bool = False) -> int | None:
        return self.longest_reply if reply and self.longest_reply else self.longest_text

    def length(self, text: str, account: Json) -> int:
        return len(text)

    def options_on(self, account: Json) -> Sequence[Option]:
        """`post_options`, with the limits of the account's own server where it has stated any."""
        return self.post_options

    def options_length(self, options: Json) -> int:
        """What one part's options add to its `length`."""
        return 0

    def option_problems(self, options: Json, account: Json) -> list[str]:
        """Why the network would refuse the first part's options, apart from what each of them declares."""
        return []

    def video_seconds(self, server: str, options: Json) -> tuple[float, float]:
        """The shortest and the longest. `server` is the channel's own address, if it has one."""
        return self.media.video_seconds

    def scopes(self, options: Json) -> Scopes:
        return Scopes()

    def replies_problem(self, options: Json, account: Json) -> str | None:
        """Why this channel can send no replies. `account["scopes"]` are those granted, where known."""
        if not self.replies:
            return f"{self.label} has no threads or comments. Give this channel no replies."
        if options.get("replies") == "no":
            return "Replies are turned off for this channel. Turn them on in its settings, or leave them out."
        granted = account.get("scopes")
        if granted and (missing := [scope for scope in self.scopes(options).replies if scope not in granted]):
            return f"A reply on {self.label} needs {' and '.join(missing)}. Reconnect and allow it."
        return None

    def correction_problem(self, live: Live, account: Json, now: Instant) -> str | None:
        """Why this post cannot be corrected from here, as far as is known without asking the network."""
        return self._change_problem("edited", self.corrects, live, account, now)

    def withdrawal_problem(self, live: Live, account: Json, now: Instant) -> str | None:
        """As `correction_problem`, for withdrawing."""
        return self._change_problem("deleted", self.withdraws, live, account, now)

    def _change_problem(
        self, changed: str, ability: Ability | None, live: Live, account: Json, now: Instant
    ) -> str | None:
        if not ability:
            return f"{self.label} does not let a post be {changed} from here."
        if live.has_poll and not ability.polls:
            return f"{self.label} does not let a poll be {changed}."
        if not account:
            return f"This channel is not connected to {self.label}."
        if self.made_by(live, account) is False:
            return f"This post was not made as {account['name']}, which the channel posts as now."
        if ability.within and now - live.at >= ability.within:
            return (
                f"{self.label} lets a post be {changed} from here only for {format_duration(ability.within)}."
            )
        return None

    def made_by(self, live: Live, account: Json) -> bool | None:
        """Whether this account made the post, or None if neither its id nor its address says.

        A channel keeps its account, so it is another only for a post that a person confirmed by its
        address, or on a channel that was reconnected under 0.1.0.
        """
        return None

    def problems(self, text: str, account: Json) -> list[str]:
        """Why the network would refuse this text, apart from its length and media."""
        return []

    def article_problems(self, article: ArticleContent, account: Json) -> list[str]:
        """Why this blog would refuse the article. Its images are not loaded yet."""
        return []

    def may_replace(self, account_id: str, other_id: str) -> bool:
        """Whether a channel of one account may be reconnected as the other, and so hand it its posts."""
        return account_id == other_id

    def has_option(self, option: Option) -> bool:
        return any(each.name == option.name for each in self.post_options)

    def composer_url(self, text: str, *, url: str, title: str, server: str, options: Json) -> str | None:
        """A link to the network's own composer. `text` is whole, and holds `url` wherever it has one.

        `options` are the channel's, with the post's own visibility.
        """
        return None

    def post_id(self, url: str) -> str | None:
        """The id in a post's address, so that replies can follow a post that a person confirmed."""
        return None

    def can_look_up(self, account: Json) -> bool:
        return False

    def uploads(self, post: Post) -> Sequence[str]:
        """The ids of the files that `prepare` has uploaded, by which a look-up can know the post."""
        return post.uploaded

    def can_refresh(self, credentials: Json) -> bool:
        return False

    def ready(self, post: Post) -> bool:
        """Whether `publish` can be called now, or `prepare` has more to do."""
        return True

    # Calls to the network. Each may raise a Setback.

    async def connect(self, connection: Connection) -> Account:
        """Test the credentials and scopes without posting."""
        raise BadInput(f"Pressrun cannot post to {self.label}. Set the channel's mode to manual.")

    async def test(self, connection: Connection) -> Account:
        """What a person's Test does. It always calls the network."""
        return await self.connect(connection)

    async def refresh(self, connection: Connection) -> Json:
        """The credentials that changed; they are merged over the stored ones."""
        raise Reconnect("The token cannot be refreshed.")

    async def prepare(self, connection: Connection, post: Post) -> Progress:
        """Take one step that publishes nothing: an upload, a draft, a container. Called until `ready`."""
        return Progress(post.progress)

    async def publish(self, connection: Connection, post: Post) -> Published:
        """Make the one call that publishes. Once it may have left, raise nothing but Unknown."""
        raise BadInput(f"Pressrun cannot post to {self.label}.")

    async def look_up(self, connection: Connection, post: Post) -> Sequence[Published] | Listing:
        """Where the network can be asked by a key, the post or nothing. Otherwise the account's recent posts.

        Nothing, or an empty listing, means absent, and never "failed to see".
        """
        raise CannotTell(f"{self.label} has no way to ask whether a post arrived.")

    # Calls about a live post, for when its `correction_problem` or `withdrawal_problem` is None. None of
    # them can create a post, and each is safe to repeat, since it reads first wherever that matters. They
    # believe "not found" only from the account that posted, and otherwise raise CannotTell. That and
    # Rejected leave the post to a person.

    async def read_back(self, connection: Connection, live: Live) -> Shown | None:
        """The post as it is now, or None if it is gone. Raises CannotTell where nothing can be read."""
        raise CannotTell(f"{self.label} has no way to read a post back.")

    async def correct(self, connection: Connection, correction: Correction) -> Published:
        """Change the post's words and keep all else. The result replaces what is stored: the id may be new.

        Raises Gone if the post has been deleted.
        """
        raise Rejected(Code.PERMISSION_DENIED, f"{self.label} does not let a post be edited from here.")

    async def withdraw(self, connection: Connection, live: Live) -> Published:
        """Take the post down. Returns it only once the network has been seen not to hold it."""
        raise Rejected(Code.PERMISSION_DENIED, f"{self.label} does not let a post be deleted from here.")

    async def confirm_gone(self, connection: Connection, live: Live, answer: Reply | Setback) -> Published:
        """How `withdraw` ends. `answer` is the reply that says the post is deleted, or else the refusal.

        Networks refuse in the same words when a post is gone already and when it may not be deleted. So the
        post is read back, and only where that cannot tell is the network's word taken that it deleted it.
        """
        if isinstance(answer, Setback):
            if await self.read_back(connection, live):
                raise answer
            return live.published(answer.reply)
        with suppress(CannotTell):
            if await self.read_back(connection, live):
                raise Retry(f"{self.label} accepted the deletion, but still shows the post", answer)
        return live.published(answer)
